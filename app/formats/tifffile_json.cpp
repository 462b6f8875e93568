#include "app/formats/tifffile_json.hpp"

#include <nlohmann/json.hpp>

#include "app/formats/limits.hpp"

namespace maxent::formats {
namespace {

// tifffile's letters for ours: E is its wavelength, and Q an unknown axis.
constexpr std::string_view our_letters = "xyztcsf?";
constexpr std::string_view their_letters = "XYZTCSEQ";

std::string translated(std::string axes, std::string_view from, std::string_view to) {
  for (char& letter : axes) letter = to[std::min(from.find(letter), to.size() - 1)];
  return axes;
}

/// Leaves out what is nested past any real need, since writing it would recurse as deep.
nlohmann::json parsed(std::string_view text) {
  return nlohmann::json::parse(
      text, [](int depth, auto, auto&) { return depth < 32; }, false);
}

}  // namespace

std::optional<Description> parse_tifffile_json(std::string_view text) {
  if (!text.starts_with('{')) return std::nullopt;
  const auto json = parsed(text);
  if (!json.contains("shape") || !json["shape"].is_array()) return std::nullopt;
  Description description;
  for (const auto& side : json["shape"]) {
    if (!side.is_number_integer()) return std::nullopt;
    description.shape.push_back(side.get<Index>());
  }
  check_shape(description.shape);
  const auto string = [&](const char* key) {
    return json.contains(key) && json[key].is_string() ? json[key].get<std::string>() : "";
  };
  if (string("axes").size() == description.shape.size())
    description.axes = translated(string("axes"), their_letters, our_letters);
  description.pixel_size.unit = string("unit");
  if (json.contains("spacing") && json["spacing"].is_number() && json["spacing"] > 0)
    description.pixel_size.z = json["spacing"].get<double>();
  return description;
}

std::string tifffile_json(const Description& description) {
  const std::string& earlier = description.carried.tiff_description;
  nlohmann::json json = parsed(earlier);
  if (!json.is_object()) json = earlier.empty() ? nlohmann::json::object() : nlohmann::json{{"description", earlier}};
  for (const char* stale : {"truncated", "axes"}) json.erase(stale);
  json["shape"] = description.shape;
  if (description.axes.find('x') != std::string::npos)
    json["axes"] = translated(description.axes, our_letters, their_letters);
  if (!description.pixel_size.unit.empty()) json["unit"] = description.pixel_size.unit;
  if (description.pixel_size.z) json["spacing"] = *description.pixel_size.z;
  if (json.contains("history") && !json["history"].is_array())
    json["history"] = nlohmann::json::array({json["history"]});
  for (const std::string& line : description.history) json["history"].push_back(line);
  return json.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
}

}  // namespace maxent::formats
