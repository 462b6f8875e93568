#include "app/run/input.hpp"

#include <fmt/format.h>

#include "app/config/write.hpp"
#include "app/run/fourier.hpp"
#include "app/run/psfs.hpp"

namespace maxent::run {
namespace {

using config::Config;
using formats::Dataset;
using formats::Encoding;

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

formats::Description Input::on_output_grid(formats::Description description) const {
  std::vector<Index> factors(description.shape.size(), 1);
  const formats::Selection plane = layout.selection(0);
  for (int axis = 0; axis < 3; ++axis) {
    if (plane.axes[axis] >= 0) factors[plane.axes[axis]] = oversample[axis];
  }
  return formats::on_finer_grid(std::move(description), factors);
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
  load_psfs(config, input, files);
  return input;
}

}  // namespace maxent::run
