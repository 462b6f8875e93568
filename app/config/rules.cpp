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

void check_psf(const Config& config, std::size_t item) {
  if (config.file("psf.file", item)) {
    refuse(config, {"psf.model", "psf.fwhm", "psf.beta"}, item, "does not go with a PSF file");
    return;
  }
  if (config.is_default("psf.model", item)) throw config.error("psf.file", "give a file, or a model and its fwhm");
  if (config.is_default("psf.fwhm", item)) throw config.error("psf.model", "needs psf.fwhm");
  refuse(config, {"psf.origin"}, item, "applies to a PSF file, not to a model");
  if (config.word("psf.model", item) != "moffat") refuse(config, {"psf.beta"}, item, "applies to the moffat model");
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
}

}  // namespace maxent::config
