#include "app/batch/batch.hpp"

#include <fmt/format.h>

#include <unordered_set>

#include "app/batch/keys.hpp"
#include "app/config/read.hpp"
#include "app/formats/image_file.hpp"
#include "app/run/files.hpp"

namespace maxent::batch {
namespace {

using config::Config;
using config::Value;

constexpr std::size_t most_variants = 10'000;
constexpr unsigned any_file = config::file_read | config::file_written;

/// As part of a file's name.
std::string field_text(const Value& value) {
  if (const auto* word = std::get_if<std::string>(&value)) return *word;
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "true" : "false";
  if (const auto* number = std::get_if<double>(&value)) return fmt::format("{}", *number);
  if (const auto* path = std::get_if<Path>(&value)) return formats::stem_of(*path);
  return fmt::format("{}", fmt::join(std::get<std::vector<double>>(value), "x"));
}

std::vector<Value> filled_values(std::vector<Value> values, const Fields& fields) {
  for (Value& value : values) {
    if (auto* path = std::get_if<Path>(&value)) *path = filled(path->native(), fields);
  }
  return values;
}

Config single_run(const Config& job) {
  Config config(config::reconstruction_schema());
  for (const config::Key& key : config.schema().keys) config.set(key.name, job.values(key.name));
  config.set("input", {job.value("input")});
  if (job.word("entropy.shared") == "files") config.reset("entropy.shared");
  return config;
}

std::vector<Variant> combinations(const Config& job) {
  std::vector<Variant> variants{{single_run(job)}};
  for (const auto& [name, target] : sweeps) {
    const std::vector<Value>& values = job.values(name);
    if (values.size() == 1 && job.is_default(name)) continue;
    if (variants.size() * values.size() > most_variants) {
      throw job.error(name, fmt::format("a sweep may have {} combinations at most", most_variants));
    }
    for (const Variant& earlier : std::exchange(variants, {})) {
      for (const Value& value : values) {
        Variant& variant = variants.emplace_back(earlier);
        variant.config.set(target, {value}, "sweep");
        variant.fields.emplace(job.schema().at(name).leaf(), field_text(value));
      }
    }
  }
  return variants;
}

/// Fills in the swept values, and finds the keys that are left to differ from input to input.
void prepare(Variant& variant, const Config& job, const Fields& known) {
  Config& config = variant.config;
  config::check_complete(config);
  variant.own_keys = {"input"};
  for (const config::Key& key : config.schema().keys) {
    if (!key.takes(any_file) || key.name == "input") continue;
    config.set(key.name, filled_values(config.values(key.name), variant.fields));
    for (const Value& value : config.values(key.name)) {
      const auto* path = std::get_if<Path>(&value);
      if (path == nullptr) continue;
      try {
        check_fields(run::split_part(*path).path, known);
      } catch (const InputError& error) {
        throw job.error(key.name, error.what());
      }
      if (filled(path->native(), known) != path->native()) variant.own_keys.insert(key.name);
    }
  }
}

}  // namespace

Batch::Batch(const Config& job, const Path& job_path)
    : job_file(std::filesystem::weakly_canonical(std::filesystem::absolute(job_path).parent_path()) /
               job_path.filename()),
      variants(combinations(job)),
      shares_choices(job.flag("entropy.shared") == true || job.word("entropy.shared") == "files") {
  Fields known = fields_of({});
  known.insert(variants.front().fields.begin(), variants.front().fields.end());
  for (Variant& variant : variants) prepare(variant, job, known);
  output_folder = fixed_folder(job.file("output").value(), known);

  const auto overview = [&](std::string_view key, std::string_view extension) {
    if (const auto path = job.file(key); path && filled(path->native(), known) != path->native()) {
      throw job.error(key, "there is one for the whole batch, so its name takes no fields");
    }
    if (!job.is_default(key)) return job.file(key);
    return std::optional(output_folder / fmt::format("{}_{}{}", job_file.stem().string(), key, extension));
  };
  summary = overview("summary", ".csv");
  contact_sheet = overview("contact_sheet", ".png");
  if (contact_sheet && contact_sheet->extension() != ".png" && contact_sheet->extension() != ".jpg") {
    throw job.error("contact_sheet", contact_sheet->string() + " must end in .png or .jpg");
  }

  find_inputs(job);
  leave_out_maps();
  if (inputs.empty()) throw job.error("input", "every file that it matches is a PSF or a map");
  if (!formats::has_image_extension(output(0))) {
    throw job.error("output", "the name must end in an image format's extension, as in done/{stem}.tif");
  }
}

void Batch::find_inputs(const Config& job) {
  std::unordered_set<std::string> seen;
  for (const Value& entry : job.values("input")) {
    try {
      for (InputFile& file : patterns.emplace_back(std::get<Path>(entry)).files()) {
        if (seen.insert(file.with_part()).second) inputs.push_back(std::move(file));
      }
    } catch (const InputError& error) {
      throw job.error("input", error.what());
    }
  }
}

/// A folder of frames often holds their PSFs and masks too.
void Batch::leave_out_maps() {
  std::unordered_set<std::string> maps;
  for (Index variant = 0; variant < std::ssize(variants); ++variant) {
    for (const auto& file : common_inputs(variant)) maps.insert(run::split_part(file.path).path);
  }
  for (Index item = 0; item < size(); ++item) {
    for (const auto& file : own_inputs(item)) {
      std::string path = run::split_part(file.path).path;
      if (path != input_of(item).path) maps.insert(std::move(path));
    }
  }
  const auto is_map = [&](const InputFile& input) { return !input.is_named && maps.contains(input.path); };
  const auto first = std::ranges::find_if(inputs, is_map);
  if (first == inputs.end()) return;
  const std::string example = short_name(first->path);
  const std::size_t others = std::erase_if(inputs, is_map) - 1;
  notes.push_back(fmt::format("Left out of the inputs, as a PSF or map of this job: {}{}.", example,
                              others == 0 ? "" : fmt::format(" and {} more", others)));
}

Config Batch::config_of(Index item) const {
  const Variant& variant = variant_of(item);
  const Fields fields = fields_of(input_of(item));
  Config config = variant.config;
  for (const std::string_view key : variant.own_keys) config.set(key, filled_values(config.values(key), fields));
  config.set("input", {Path(input_of(item).with_part())});
  return config;
}

NamedFiles Batch::files(Index item, config::Kind kind) const {
  const Variant& variant = variant_of(item);
  const Fields fields = fields_of(input_of(item));
  NamedFiles found;
  if (kind == config::file_read) found.push_back({"input", input_of(item).with_part()});
  for (const auto& [key, path] : variant.config.files(kind)) {
    const bool is_wanted = kind == config::file_written || (key != "input" && variant.own_keys.contains(key));
    if (is_wanted) found.push_back({key, filled(path.native(), fields)});
  }
  return found;
}

NamedFiles Batch::own_inputs(Index item) const { return files(item, config::file_read); }

NamedFiles Batch::outputs(Index item) const { return files(item, config::file_written); }

NamedFiles Batch::common_inputs(Index variant) const {
  NamedFiles found = variants[variant].config.files(config::file_read);
  std::erase_if(found, [&](const auto& file) { return variants[variant].own_keys.contains(file.key); });
  return found;
}

Path Batch::output(Index item) const {
  return filled(std::get<Path>(variant_of(item).config.value("output")).native(), fields_of(input_of(item)));
}

std::string Batch::short_name(const std::string& path) const {
  const std::string_view job = job_file.native();
  const std::string_view folder = job.substr(0, job.rfind('/') + 1);
  return path.starts_with(folder) ? path.substr(folder.size()) : path;
}

std::string Batch::label(Index item) const {
  std::string text = short_name(input_of(item).with_part());
  for (const auto& [name, value] : variant_of(item).fields) text += fmt::format(", {} {}", name, value);
  return text;
}

}  // namespace maxent::batch
