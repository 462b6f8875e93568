// The rules that span keys. A key that would have no effect is an error, since its author expected one.
#include <fmt/format.h>

#include <algorithm>

#include "app/config/read.hpp"

namespace maxent::config {
namespace {

using Names = std::initializer_list<std::string_view>;

/// Those of the keys that the schema has and that differ from their defaults.
std::vector<std::string_view> given(const Config& config, Names keys, std::size_t item) {
  std::vector<std::string_view> found;
  std::ranges::copy_if(keys, std::back_inserter(found), [&](std::string_view key) {
    return config.schema().find(key) != nullptr && !config.is_default(key, item);
  });
  return found;
}

void refuse(const Config& config, Names keys, std::size_t item, std::string_view reason) {
  if (const auto found = given(config, keys, item); !found.empty()) throw config.error(found.front(), reason);
}

/// For each source of a PSF, the key that it needs, and then those that it may have.
const std::map<std::string, std::vector<std::string_view>>& psf_sources() {
  static const std::map<std::string, std::vector<std::string_view>> sources{
      {"file", {"file", "origin", "sampling", "clean", "grid"}},
      {"stars", {"stars", "sampling", "size", "grid"}},
      {"gaussian", {"fwhm", "model", "angle", "size"}},
      {"moffat", {"fwhm", "model", "angle", "size", "beta"}},
      {"airy", {"fwhm", "model", "angle", "size", "obscuration"}},
      {"disc", {"diameter", "model", "angle"}},
      {"motion", {"length", "model", "angle"}},
      {"widefield", {"model", "na", "wavelength", "immersion_index", "sample_index", "depth", "size"}},
      {"confocal",
       {"model", "na", "wavelength", "immersion_index", "sample_index", "depth", "size", "excitation", "pinhole"}}};
  return sources;
}

void check_together(const Config& config, std::string_view first, std::string_view second, std::size_t item) {
  const auto found = given(config, {first, second}, item);
  if (found.size() == 1)
    throw config.error(found.front(), fmt::format("needs {}", found.front() == first ? second : first));
}

void check_psf(const Config& config, std::size_t item) {
  const auto chosen = given(config, {"psf.file", "psf.stars", "psf.model"}, item);
  if (chosen.empty()) throw config.error("psf.file", "give a file, or a model and its fwhm, or stars to measure");
  const bool is_model = chosen.front() == "psf.model";
  const std::string source =
      is_model ? config.word("psf.model", item) : std::string(config.schema().at(chosen.front()).leaf());
  const std::vector<std::string_view>& keys = psf_sources().at(source);
  const std::string name = is_model           ? fmt::format("the {} model", source)
                           : source == "file" ? "a PSF file"
                                              : "psf.stars";
  for (const Key& key : config.schema().keys) {
    if (key.section() == "psf" && std::ranges::count(keys, key.leaf()) == 0)
      refuse(config, {key.name}, item, "does not go with " + name);
  }
  const std::string needed = fmt::format("psf.{}", keys.front());
  if (config.is_default(needed, item)) throw config.error("psf.model", "needs " + needed);
  check_together(config, "psf.sample_index", "psf.depth", item);
  if (source == "stars" && !config.file("psf.stars", item))
    refuse(config, {"psf.sampling"}, item, "applies to a file, not to the input");
}

void check_errors(const Config& config) {
  check_together(config, "errors.regions", "errors.table", 0);
  if (given(config, {"errors.map", "errors.table"}, 0).empty())
    refuse(config, {"errors.draws"}, 0, "needs errors.map or errors.table");
}

void check_noise(const Config& config, std::size_t item) {
  const Names gaussian_keys = {"noise.sigma", "noise.variance", "noise.weight"};
  const auto levels = given(config, gaussian_keys, item);
  if (levels.size() > 1) throw config.error(levels[1], fmt::format("give either this or {}", levels[0]));
  const std::string model = config.word("noise.model", item);
  if (model == "poisson" || model == "none") {
    refuse(config, gaussian_keys, item, fmt::format("applies to gaussian noise, but noise.model is {}", model));
  }
  if (model == "gaussian" || model == "none" || !levels.empty()) {
    refuse(config, {"noise.gain", "noise.read_noise"}, item,
           fmt::format("applies to poisson noise, but {}",
                       levels.empty() ? "noise.model is " + model : fmt::format("{} is given", levels[0])));
  }
}

/// Returns whether the measurement has a PSF.
bool check_measurement(const Config& config) {
  const std::string measurement = config.word("measurement");
  const bool is_simulated = config.schema().find("sampled") != nullptr;
  if (measurement == "blur") refuse(config, {"sampled"}, 0, "applies to measurements fourier and dirty_image");
  if (measurement != "dirty_image") refuse(config, {"restored", "total_flux"}, 0, "applies to measurement dirty_image");
  if (measurement != "blur") {
    refuse(config, {"psf.stars", "psf.clean", "psf.grid", "oversample", "errors.map", "errors.table"}, 0,
           "applies to measurement blur");
  }
  if (measurement != "fourier") {
    refuse(config, {"fourier.axes", "fourier.sensitivities", "fourier.complex"}, 0, "applies to measurement fourier");
  }
  if (measurement == "blur" || (measurement == "dirty_image" && !is_simulated)) return true;
  refuse(config, {"psf.file", "psf.model"}, 0, "Fourier samples have a mask, and no PSF");
  return false;
}

}  // namespace

void check_complete(const Config& config) {
  for (const Key& key : config.schema().keys) {
    if (config.values(key.name).empty()) throw config.error(key.name, "this key is needed");
  }
  const std::size_t psfs = check_measurement(config) ? config.list_length("psf") : 0;
  for (std::size_t item = 0; item < psfs; ++item) check_psf(config, item);
  for (std::size_t item = 0, count = config.list_length("noise"); item < count; ++item) check_noise(config, item);
  check_errors(config);
}

}  // namespace maxent::config
