#include "app/python/session.hpp"

#include "app/batch/marks.hpp"
#include "app/config/read.hpp"
#include "app/config/write.hpp"
#include "app/formats/npy.hpp"
#include "app/run/results.hpp"
#include "app/run/settings.hpp"
#include "kernels/device_error.hpp"
#include "solver/stopwatch.hpp"

namespace maxent::python {
namespace {

using config::Config;
using formats::Path;

/// Results go to the caller as arrays, so none may spill to a file.
constexpr Index all_memory = std::numeric_limits<Index>::max();

bool is_psf(std::string_view key) { return key.starts_with("psf."); }

/// Arrays go by such names as "<noise.sigma>" in messages and in the report. Files have absolute paths.
bool is_array(const Path& path) { return path.is_relative(); }

Config config_of(const Request& request) {
  Config config(config::reconstruction_schema());
  for (const auto& [key, text] : request.settings) config::assign(config, key, text, "", {});
  for (const config::Key& key : config.schema().keys) {
    std::vector<config::Value> values = config.values(key.name);
    for (config::Value& value : values) {
      auto* path = std::get_if<Path>(&value);
      if (path != nullptr && path->parent_path() == array_folder) *path = path->stem();
    }
    config.set(key.name, std::move(values));
  }
  config::check_complete(config);
  return config;
}

formats::Dataset dataset_of(const LentArray& array) {
  const formats::NpyHeader header = formats::parse_npy_header(array.npy_header);
  formats::Dataset dataset{{.shape = header.shape, .sample_type = header.format.type, .is_complex = header.is_complex},
                           {header.shape, header.format, header.is_complex}};
  if (dataset.pixels.byte_count() != std::ssize(array.bytes)) throw InputError("its bytes do not fit its shape");
  // Inputs are only read.
  dataset.pixels.bytes =
      std::make_shared<formats::ByteStore>(std::span(const_cast<std::byte*>(array.bytes.data()), array.bytes.size()));
  return dataset;
}

/// The outputs that are to be returned, which from now on are no files of the job's.
std::set<std::string_view> take_returned_outputs(Config& config) {
  std::set<std::string_view> keys;
  for (const auto& [key, path] : config.files(config::file_written)) {
    if (!is_array(path)) continue;
    keys.insert(key);
    config.set(key, {std::string("none")});
  }
  return keys;
}

}  // namespace

Solver& Session::solver_for(const Config& config) {
  const Resources wanted = run::resources_of(config);
  if (!solver_ || wanted.devices != resources_.devices || wanted.memory_limit != resources_.memory_limit) {
    solver_.emplace(wanted);
    resources_ = wanted;
  }
  return *solver_;
}

/// While the PSF's settings and pixels stay the same, so do its object and therefore its transfer function.
run::Files& Session::psf_files_for(const Config& config, const Request& request) {
  batch::Hash hash = 0;
  for (const std::string& setting : config::changed_keys(config)) {
    if (is_psf(setting)) hash = batch::hash_of(setting, hash);
  }
  for (const auto& file : config.files(config::file_read)) {
    if (!is_psf(file.key)) continue;
    if (is_array(file.path)) {
      const auto& [header, bytes] = request.arrays.at(file.path);
      hash = batch::hash_of({reinterpret_cast<const char*>(bytes.data()), bytes.size()}, batch::hash_of(header, hash));
    } else {
      hash = batch::hash_of(std::to_string(batch::digest_of({&file, 1})), hash);
    }
  }
  if (!psf_files_ || hash != psf_hash_) psf_files_.emplace(all_memory, Path());
  psf_hash_ = hash;
  return *psf_files_;
}

Reply Session::reconstruct(const Request& request, const Observer& observer) {
  const Stopwatch reading;
  const Config config = config_of(request);
  Solver& solver = solver_for(config);
  run::Files& psf_files = psf_files_for(config, request);
  std::set<std::string_view> other_keys;
  for (const auto& file : config.files(config::file_read)) {
    if (!is_psf(file.key)) other_keys.insert(file.key);
  }
  run::Files files(psf_files, other_keys, all_memory);
  for (const auto& [key, path] : config.files(config::file_read)) {
    try {
      if (is_array(path)) (is_psf(key) ? psf_files : files).provide(path, dataset_of(request.arrays.at(path)));
    } catch (const InputError& error) {
      throw config.error(key, error.what());
    }
  }

  run::Job job = run::load_job(config, files);
  const run::Results results(job, files);
  const std::set<std::string_view> returned = take_returned_outputs(job.config);
  const bool writes_files = !job.config.files(config::file_written).empty();
  if (writes_files) run::check_outputs(job);
  run::FileSeconds seconds{.read = reading.seconds()};
  Summary summary;
  try {
    summary = solver.reconstruct(job.problems, observer);
  } catch (const DeviceError&) {
    solver_.reset();
    throw;
  }
  run::Outcome outcome = run::outcome_of(job, std::move(summary));
  if (writes_files) {
    const Stopwatch writing;
    outcome.notes = run::write_outputs(job, results, outcome, seconds.read);
    seconds.write = writing.seconds();
  }
  Reply reply{{{"output", results.image(job, outcome).pixels}}, run::report_json(job, outcome, seconds)};
  for (const auto& [key, dataset] :
       {std::pair{"residual", &run::Results::residual}, std::pair{"restored", &run::Results::restored},
        std::pair{"errors.map", &run::Results::error_map}}) {
    if (returned.contains(key)) reply.arrays[key] = (results.*dataset)(job, outcome).value().pixels;
  }
  return reply;
}

}  // namespace maxent::python
