#include "app/run/input.hpp"

#include <fmt/format.h>

#include <cmath>

#include "app/config/write.hpp"
#include "app/psf/model.hpp"
#include "app/run/fourier.hpp"

namespace maxent::run {
namespace {

using config::Config;
using formats::Dataset;
using formats::Encoding;

constexpr Index most_psf_pixels = Index{1} << 28;

Layout make_layout(const Config& config, const formats::Description& description) {
  const bool is_given = !config.is_default("axes");
  try {
    return {description, resolve_axes(description, is_given ? config.word("axes") : "")};
  } catch (const InputError& error) {
    throw config.error(is_given ? "axes" : "input", error.what());
  }
}

Encoding choose_encoding(const Config& config, const Encoding& tagged) {
  if (config.is_default("encoding")) return tagged;
  return {config.word("encoding") == "srgb" ? Encoding::Curve::srgb : Encoding::Curve::linear};
}

void check_sampling(const formats::PixelSize& psf, const formats::PixelSize& data, bool is_volume) {
  constexpr double tolerance = 0.03;
  const auto psf_unit = formats::micrometres_in(psf.unit);
  const auto data_unit = formats::micrometres_in(data.unit);
  if (!(psf_unit && data_unit) && (psf.unit.empty() || psf.unit != data.unit)) return;
  const auto check = [&](char axis, std::optional<double> psf_step, std::optional<double> data_step) {
    if (!psf_step || !data_step) return;
    if (std::abs(*psf_step * psf_unit.value_or(1) / (*data_step * data_unit.value_or(1)) - 1) <= tolerance) return;
    throw InputError(
        fmt::format("its pixels measure {:g} {} along {}, but the input's {:g} {}. Resample it; or, if the "
                    "metadata is wrong, set `pixel_size`",
                    *psf_step, psf.unit, axis, *data_step, data.unit));
  };
  check('x', psf.x, data.x);
  check('y', psf.y, data.y);
  if (is_volume) check('z', psf.z, data.z);
}

/// One entry of `psf`, with its file open.
class PsfEntry {
 public:
  PsfEntry(const Config& config, std::size_t item, Files& files)
      : config_(config), item_(item), name_(config.file("psf.file", item)) {
    if (name_) file_ = &files.keep(config, "psf.file", item);
  }

  /// What a message starts with.
  [[nodiscard]] std::string prefix() const { return name_ ? name_->string() + ": " : ""; }

  [[nodiscard]] bool is_volume(const Layout& layout) const {
    if (file_ == nullptr) return config_.per_axis("psf.fwhm", 0, item_)->front() > 0;
    return Layout(file_->description, layout.axes_of(file_->description)).count("z") > 1;
  }

  [[nodiscard]] std::shared_ptr<const Psf> for_plane(const Input& input, Index plane, Files& files) const {
    if (file_ == nullptr) {
      const std::string identity =
          fmt::format("{} {} {}", config_.word("psf.model", item_), config_.number("psf.beta", item_).value_or(0),
                      fmt::join(*config_.per_axis("psf.fwhm", 0, item_), " "));
      return files.psf(identity, [&] { return Psf{psf::model_psf(config_, item_)}; });
    }
    const formats::Description& description = file_->description;
    if (config_.schema().find("pixel_size") != nullptr && config_.is_default("pixel_size")) {
      check_sampling(description.pixel_size, input.dataset.description.pixel_size, input.layout.has_volumes());
    }
    const formats::Selection part = input.layout.matching(description.shape, input.layout.axes_of(description), plane);
    const SourcePointer pixels = input.light(*file_, part);
    if (volume(pixels->extent()) > most_psf_pixels) {
      throw InputError(fmt::format("a PSF may have {} pixels at most", most_psf_pixels));
    }
    const auto origin = origin_in(pixels->extent());
    const std::string identity =
        fmt::format("{} {}; {}; {}; {}", name_->string(), fmt::join(part.axes, " "), fmt::join(part.at, " "),
                    fmt::join(origin.value_or(std::array{-1.0, -1.0, -1.0}), " "), input.encoding.name());
    return files.psf(identity, [&] { return Psf{read_all(*pixels), origin}; });
  }

 private:
  [[nodiscard]] std::optional<std::array<double, 3>> origin_in(const Extent& extent) const {
    const auto middle = [&](int axis) { return std::floor(static_cast<double>(extent[axis]) / 2); };
    if (config_.word("psf.origin", item_) == "centre") return std::array{middle(0), middle(1), middle(2)};
    const auto origin = config_.per_axis("psf.origin", extent[0] > 1 ? -1 : 0, item_);
    if (origin && origin->front() < 0) throw InputError("a 3D PSF needs its origin as [z, y, x]");
    return origin;
  }

  const Config& config_;
  std::size_t item_;
  std::optional<Path> name_;
  const Dataset* file_ = nullptr;
};

/// Without `may_be_volumes`, a PSF with a z axis has one for each plane.
void load_psfs(const Config& config, Input& input, Files& files, bool may_be_volumes) {
  std::vector<PsfEntry> entries;
  for (std::size_t item = 0; item < config.list_length("psf"); ++item) entries.emplace_back(config, item, files);
  const PsfEntry* at_fault = &entries.front();
  try {
    const bool is_volume = may_be_volumes && entries.front().is_volume(input.layout);
    for (const PsfEntry& entry : entries) {
      at_fault = &entry;
      if (may_be_volumes && entry.is_volume(input.layout) != is_volume)
        throw InputError("the PSFs must be all 2D or all 3D");
    }
    if (is_volume) input.layout.make_volumes();
    for (Index plane = 0; plane < input.layout.plane_count(); ++plane) {
      at_fault = &entries[input.layout.item(plane, entries.size())];
      input.psfs.push_back(at_fault->for_plane(input, plane, files));
    }
  } catch (const InputError& error) {
    throw config.error("psf.file", at_fault->prefix() + error.what());
  }
}

}  // namespace

SourcePointer Input::light(Index plane) const {
  return formats::linearised(dataset.source(layout.selection(plane)), encoding, dataset.description.white());
}

SourcePointer Input::light(const Dataset& other, const formats::Selection& part) const {
  const bool is_linear = encoding.curve == Encoding::Curve::linear;
  return formats::linearised(other.source(part), is_linear ? encoding : other.description.encoding,
                             other.description.white());
}

SinkPointer Input::sink(Dataset& output, Index plane) const {
  return formats::encoded(output.sink(layout.selection(plane)), encoding, dataset.description.white());
}

std::size_t Input::item(const Config& config, std::string_view key, Index plane) const {
  try {
    return layout.item(plane, config.values(key).size());
  } catch (const InputError& error) {
    throw config.error(key, error.what());
  }
}

formats::Description Input::describe_output(const Config& config, std::string_view action) const {
  formats::Description description = dataset.description;
  description.notes.clear();
  if (!config.is_default("axes")) {
    for (std::size_t axis = 0; axis < description.axes.size(); ++axis) {
      if (layout.axes()[axis] != '?') description.axes[axis] = layout.axes()[axis];
    }
  }
  description.history.push_back(fmt::format("maxent {}: {}", MAXENT_VERSION, action));
  for (const std::string& setting : config::changed_keys(config)) description.history.push_back("maxent " + setting);
  return description;
}

Input make_input(const Config& config, Dataset dataset, Files& files) {
  Layout layout = make_layout(config, dataset.description);
  const std::string measurement = config.word("measurement");
  if (measurement == "fourier") return fourier_input(config, std::move(dataset), layout.axes());
  if (dataset.description.is_complex) {
    throw config.error("input", "it holds complex numbers, not an image; for k-space, set `measurement: fourier`");
  }
  const Encoding encoding = choose_encoding(config, dataset.description.encoding);
  Input input{std::move(dataset), std::move(layout), encoding};
  load_psfs(config, input, files, measurement == "blur");
  return input;
}

}  // namespace maxent::run
