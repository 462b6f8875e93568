#include "app/run/settings.hpp"

#include <cmath>

namespace maxent::run {
namespace {

using config::Config;
using config::Value;

// In the order of the enumerations.
constexpr std::array<std::string_view, 2> noise_model_names{"gaussian", "poisson"};
constexpr std::array<std::string_view, 3> prior_names{"pixel", "gradient", "curvature"};
constexpr std::array<std::string_view, 3> measurement_names{"blur", "dirty_image", "fourier"};

constexpr double whole_axis = 1 << 30;
constexpr double infinity = std::numeric_limits<double>::infinity();

template <typename Enum>
std::optional<Enum> named(std::span<const std::string_view> names, const std::string& word) {
  const auto found = std::ranges::find(names, word);
  return found == names.end() ? std::nullopt : std::optional(static_cast<Enum>(found - names.begin()));
}

template <typename Whole>
std::optional<Whole> as_whole(std::optional<double> number) {
  return number ? std::optional(static_cast<Whole>(*number)) : std::nullopt;
}

std::array<double, 3> pixel_size_of(const Config& config, const Input& input) {
  if (const auto given = config.per_axis("pixel_size", config.number("pixel_size").value_or(0))) {
    if (given->front() > 0) return *given;
    if (input.layout.has_volumes()) throw config.error("pixel_size", "a volume needs [z, y, x]");
    return {(*given)[2], (*given)[1], (*given)[2]};
  }
  const formats::PixelSize& stated = input.dataset.description.pixel_size;
  if (!stated.x) return {1, 1, 1};
  return {stated.z.value_or(*stated.x), stated.y.value_or(*stated.x), *stated.x};
}

std::optional<Extent> tile_size_of(const Config& config) {
  auto size = config.per_axis("tiles.size", config.number("tiles.size").value_or(whole_axis));
  if (config.word("tiles.size") == "whole") size = {whole_axis, whole_axis, whole_axis};
  if (!size) return std::nullopt;
  return Extent{std::llround((*size)[0]), std::llround((*size)[1]), std::llround((*size)[2])};
}

}  // namespace

std::string_view name_of(Prior prior) { return prior_names.at(static_cast<std::size_t>(prior)); }

Resources resources_of(const Config& config) {
  Resources resources{.memory_limit = as_whole<Index>(config.number("memory_limit"))};
  for (const Value& device : config.values("device")) resources.devices.push_back(std::get<std::string>(device));
  return resources;
}

Settings settings_of(const Config& config, const Input& input, Index plane) {
  const auto number = [&](std::string_view key) { return input.number(config, key, plane); };
  const auto word = [&](std::string_view key) { return config.word(key, input.item(config, key, plane)); };
  Settings settings{
      .measurement = named<Measurement>(measurement_names, config.word("measurement")).value(),
      .pixel_size = pixel_size_of(config, input),
      .noise = {.model = named<NoiseModel>(noise_model_names, word("noise.model")),
                .sigma = number("noise.sigma"),
                .gain = number("noise.gain"),
                .offset = number("noise.offset"),
                .read_noise = number("noise.read_noise"),
                .saturation = word("noise.saturation") == "none" ? infinity : number("noise.saturation")},
      .entropy = {.prior = named<Prior>(prior_names, word("entropy.prior")),
                  .alpha = number("entropy.alpha"),
                  .alpha_rule = word("entropy.alpha") == "chi2" ? AlphaRule::chi_squared : AlphaRule::least_risk,
                  .default_level = number("entropy.default"),
                  .icf = number("entropy.icf").value(),
                  .is_signed = config.flag("entropy.signed", input.item(config, "entropy.signed", plane)),
                  .floor = number("entropy.floor"),
                  .second_order = number("entropy.second_order"),
                  .is_complex = config.flag("fourier.complex")},
      .tiles = {.size = tile_size_of(config), .halo = as_whole<Index>(number("tiles.halo"))},
      .tolerance = number("solver.tolerance"),
      .max_iterations = as_whole<int>(number("solver.max_iterations")),
      .oversample = input.oversample};
  settings.error_draws = as_whole<int>(number("errors.draws")).value_or(settings.error_draws);
  if (const auto variance = number("noise.variance")) settings.noise.sigma = std::sqrt(*variance);
  if (const auto weight = number("noise.weight")) settings.noise.sigma = 1 / std::sqrt(*weight);
  return settings;
}

std::map<std::string_view, Value> config_values(const Settings& settings, const Layout& layout) {
  std::map<std::string_view, Value> values;
  const auto add = [&](std::string_view key, const auto& number) {
    if (number) values[key] = static_cast<double>(*number);
  };
  const auto add_axes = [&](std::string_view key, const auto& zyx) {
    values[key] = std::vector<double>(zyx.begin() + (layout.has_volumes() ? 0 : 1), zyx.end());
  };
  const auto& [model, sigma, gain, offset, read_noise, saturation] = settings.noise;
  const EntropySettings& entropy = settings.entropy;
  add_axes("pixel_size", settings.pixel_size);
  if (model) values["noise.model"] = std::string(noise_model_names.at(static_cast<std::size_t>(*model)));
  add("noise.sigma", sigma);
  add("noise.gain", gain);
  add("noise.offset", offset);
  add("noise.read_noise", read_noise);
  add("noise.saturation", saturation);
  if (saturation == infinity) values["noise.saturation"] = std::string("none");
  if (entropy.prior) values["entropy.prior"] = std::string(name_of(*entropy.prior));
  add("entropy.alpha", entropy.alpha);
  add("entropy.default", entropy.default_level);
  add("entropy.second_order", entropy.second_order);
  add("entropy.floor", entropy.floor);
  if (entropy.is_signed) values["entropy.signed"] = *entropy.is_signed;
  if (entropy.is_complex) values["fourier.complex"] = *entropy.is_complex;
  if (settings.tiles.size) add_axes("tiles.size", intersection({{}, *settings.tiles.size}, {{}, layout.extent()}).size);
  add("tiles.halo", settings.tiles.halo);
  add("solver.tolerance", settings.tolerance);
  add("solver.max_iterations", settings.max_iterations);
  return values;
}

}  // namespace maxent::run
