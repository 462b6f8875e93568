#include "app/formats/commands.hpp"

#include <fmt/format.h>

#include "app/formats/image_file.hpp"
#include "app/formats/text.hpp"

namespace maxent::formats {
namespace {

constexpr Index memory_budget = Index{256} << 20;

using Quantity = std::pair<std::string_view, std::optional<double>>;

/// The quantities that are known, each put into its pattern, after `words`.
std::string listed(std::initializer_list<Quantity> quantities, std::vector<std::string> words = {}) {
  std::erase(words, "");
  for (const auto& [pattern, value] : quantities) {
    if (value) words.push_back(fmt::format(fmt::runtime(pattern), *value));
  }
  return fmt::format("{}", fmt::join(words, ", "));
}

std::string type_name(const Description& description) {
  if (!description.is_complex) return std::string(name_of(description.sample_type));
  return fmt::format("complex{}", 16 * size_of(description.sample_type));
}

}  // namespace

std::vector<std::string> convert(const Path& input, const Path& output, const std::string& part) {
  const PlannedOutput planned{output};
  check_outputs({&planned, 1}, {&input, 1});
  const Dataset dataset = read(input, {part, {memory_budget, output.parent_path()}});
  StagedOutputs outputs;
  std::vector<std::string> notes = write(outputs, output, dataset, Rounding::refuse);
  outputs.commit();
  if (const Encoding& encoding = dataset.description.encoding;
      encoding != Encoding{} && !keeps_encoding(output, dataset.description)) {
    notes.push_back(fmt::format("The values are in {}, which {} does not record; a job on it needs `encoding`.",
                                encoding.name(), output.string()));
  }
  notes.insert(notes.begin(), dataset.description.notes.begin(), dataset.description.notes.end());
  return notes;
}

std::string info(const Path& path, const std::string& part) {
  const Description description = describe(path, {part, {memory_budget, std::filesystem::temp_directory_path()}});
  std::string lines;
  const auto add = [&](std::string_view name, std::string_view value) {
    if (!value.empty()) lines += fmt::format("{:<12}{}\n", fmt::format("{}: ", name), printable(value));
  };
  add("file", path.string());
  add("format", description.format);
  add("shape", to_string(description.shape));
  add("axes", description.axes.find_first_not_of('?') == std::string::npos ? "not stated" : description.axes);
  add("type", type_name(description));
  add("encoding", description.encoding.name());
  add("mask", description.has_alpha ? "from alpha" : "");
  add("unit", description.value_unit);
  const PixelSize& size = description.pixel_size;
  if (const std::string sides = listed({{"z {:g}", size.z}, {"y {:g}", size.y}, {"x {:g}", size.x}}); !sides.empty()) {
    add("pixel size", trimmed(sides + " " + size.unit));
  }
  add("frames", listed({{"{:g} s apart", description.frame_seconds}}));
  const Objective& objective = description.objective;
  add("objective", listed({{"{:g}x", objective.magnification},
                           {"NA {:g}", objective.numerical_aperture},
                           {"immersion index {:g}", objective.immersion_index}}));
  for (std::size_t i = 0; i < description.channels.size(); ++i) {
    const Channel& channel = description.channels[i];
    add(fmt::format("channel {}", i), listed({{"excitation {:g} nm", channel.excitation_nm},
                                              {"emission {:g} nm", channel.emission_nm},
                                              {"pinhole {:g} um", channel.pinhole_um}},
                                             {channel.name, channel.acquisition_mode}));
  }
  for (const std::string& name : description.parts) add("contains", name);
  for (const std::string& note : description.notes) add("note", note);
  return lines;
}

}  // namespace maxent::formats
