#include <cmath>
#include <numeric>
#include <set>
#include <sstream>

#include "solver/errors.hpp"
#include "solver/problem.hpp"

namespace maxent {
namespace {

void require(bool holds, const std::string& message) {
  if (!holds) throw InputError(message);
}

void require_number(const char* key, std::optional<double> value, bool holds, const char* rule) {
  if (!value || (holds && !std::isnan(*value))) return;
  std::ostringstream message;
  message << key << ": " << *value << " is not " << rule;
  throw InputError(message.str());
}

void require_finite(const char* key, std::optional<double> value) {
  require_number(key, value, std::isfinite(value.value_or(0)), "a finite number");
}

void require_positive(const char* key, std::optional<double> value) {
  require_number(key, value, value > 0 && std::isfinite(value.value_or(0)), "a positive number");
}

std::string shape(const Extent& size) {
  return (size[0] > 1 ? std::to_string(size[0]) + " x " : "") + std::to_string(size[1]) + " x " +
         std::to_string(size[2]);
}

void validate_noise(const NoiseSettings& noise, bool has_map) {
  require_positive("noise.sigma", noise.sigma);
  require_positive("noise.gain", noise.gain);
  require_finite("noise.offset", noise.offset);
  require_finite("noise.read_noise", noise.read_noise);
  require_number("noise.read_noise", noise.read_noise, noise.read_noise >= 0, "0 or more");
  require_number("noise.saturation", noise.saturation, true, "a number");
  const bool gaussian = noise.model == NoiseModel::gaussian || noise.sigma || has_map;
  const bool poisson = noise.model == NoiseModel::poisson || noise.gain || noise.offset || noise.read_noise;
  require(!gaussian || !poisson,
          "noise: sigma, variance and weight belong to model gaussian, and gain, offset and read_noise to model "
          "poisson; give only those of one model");
}

void validate_entropy(const EntropySettings& entropy, bool has_default_map) {
  require_positive("entropy.alpha", entropy.alpha);
  require_positive("entropy.default", entropy.default_level);
  require_number("entropy.second_order", entropy.second_order, entropy.second_order >= 0 && entropy.second_order <= 1,
                 "between 0 and 1");
  require_finite("entropy.floor", entropy.floor);
  require_number("entropy.icf", entropy.icf, entropy.icf >= 0 && entropy.icf <= 100, "between 0 and 100");
  require(entropy.prior.value_or(Prior::pixel) == Prior::pixel || !(entropy.default_level || has_default_map),
          "entropy.default: only prior pixel has a default model");
  require(!(entropy.floor && entropy.is_signed == true), "entropy.floor: a signed image has no floor");
  require_number("entropy.default", entropy.default_level, !entropy.floor || entropy.default_level > entropy.floor,
                 "above entropy.floor");
}

void validate_psf(const Psf& psf) {
  const auto pixels = psf.pixels.pixels();
  require(!pixels.empty(), "psf: it has no pixels");
  require(std::ranges::all_of(pixels, [](float value) { return std::isfinite(value); }),
          "psf: it holds NaN or infinite pixels");
  require(*std::ranges::max_element(pixels) > 0, "psf: it has no positive pixel");
  for (int axis = 0; psf.origin && axis < 3; ++axis) {
    const double origin = (*psf.origin)[axis];
    require_number("psf.origin", origin, origin >= 0 && origin <= static_cast<double>(psf.pixels.extent()[axis] - 1),
                   "inside the PSF");
  }
}

void validate_grid(const PsfGrid& grid, const Extent& frame) {
  require(grid.columns > 0 && std::ssize(grid.psfs) % grid.columns == 0, "psf.grid: its rows are not all full");
  require(grid.columns <= frame[2] && std::ssize(grid.psfs) / grid.columns <= frame[1],
          "psf.grid: it has more regions along an axis than the input has pixels");
  for (const auto& psf : grid.psfs) validate(*psf);
}

void validate_plane(const Plane& plane, const Extent& frame) {
  const auto require_frame = [&](const char* key, const SourcePointer& map) {
    if (map && map->extent() != frame) {
      throw InputError(std::string(key) + ": its shape is " + shape(map->extent()) + ", but the input's is " +
                       shape(frame));
    }
  };
  require(plane.data != nullptr, "input: a plane has no data");
  require_frame("input", plane.data);
  require_frame("mask", plane.mask);
  require_frame("background", plane.background.pixels);
  require_frame("exposure", plane.exposure.pixels);
  require_frame("noise", plane.noise_map);
  require_frame("entropy.default", plane.default_model);
  require_frame("the starting image", plane.start);
  require_finite("background", plane.background.value);
  if (!plane.exposure.pixels) require_positive("exposure", plane.exposure.value);
  if (plane.region) {
    require(volume(plane.region->size) > 0 && intersection(*plane.region, {{}, frame}) == *plane.region,
            "the region to solve is empty, or not inside the input");
  }
}

void validate_unblurred(const Settings& settings, const Plane& plane, const Extent& frame) {
  const bool is_fourier = settings.measurement == Measurement::fourier;
  const auto refuse = [&](const std::string& key, bool is_given) {
    require(!is_given, key + ": it does not apply to measurement " + (is_fourier ? "fourier" : "dirty_image"));
  };
  const NoiseSettings& noise = settings.noise;
  refuse("noise.model poisson", noise.model == NoiseModel::poisson || noise.gain || noise.offset || noise.read_noise);
  refuse("noise.saturation", std::isfinite(noise.saturation.value_or(INFINITY)));
  refuse("a noise map", plane.noise_map != nullptr);
  refuse("background", plane.background.pixels || plane.background.value != 0);
  refuse("oversample", volume(settings.oversample) > 1);
  refuse("psf.grid", plane.psf && !plane.psf->grid.psfs.empty());
  refuse("errors", plane.errors.deviation.sink || plane.errors.labels);
  refuse("entropy.icf", settings.entropy.icf > 0);
  refuse("exposure", is_fourier && (plane.exposure.pixels || plane.exposure.value != 1));
  refuse("mask", !is_fourier && plane.mask);
  if (!is_fourier) {
    require(frame[0] == 1 && (!plane.psf || plane.psf->pixels.extent()[0] == 1), "psf: a dirty beam is 2D");
    require_positive("total_flux", plane.total_flux);
    return;
  }
  require(!plane.coils.empty(), "input: there are no Fourier samples");
  require(!(settings.entropy.is_complex == true && (settings.entropy.is_signed == false || settings.entropy.floor)),
          "entropy.signed: a complex image cannot be kept positive");
  for (const Coil& coil : plane.coils) {
    const auto fits = [&](const Parts<SourcePointer>& parts) {
      return parts.real && parts.imaginary && parts.real->extent() == frame && parts.imaginary->extent() == frame;
    };
    require(fits(coil.samples), "input: the coils' samples differ in shape");
    require(!plane.coils.front().sensitivity.real || fits(coil.sensitivity),
            "fourier.sensitivities: their shape is not the input's");
  }
}

}  // namespace

void validate(const Psf& psf) {
  validate_psf(psf);
  const auto pixels = psf.pixels.pixels();
  require(std::accumulate(pixels.begin(), pixels.end(), 0.0) > 0, "psf: its sum is not positive");
}

void validate(const Problem& problem) {
  const Settings& settings = problem.settings;
  require(!problem.planes.empty() && problem.planes.front().data, "input: it has no planes");
  const Extent frame = problem.planes.front().data->extent();
  require(volume(frame) > 0, "input: it has no pixels");

  std::set<const Psf*> checked;
  for (const Plane& plane : problem.planes) {
    validate_plane(plane, frame);
    if (settings.measurement != Measurement::blur) validate_unblurred(settings, plane, frame);
    if (settings.measurement == Measurement::fourier) continue;
    require(plane.psf != nullptr, "psf: none was given");
    if (!checked.insert(plane.psf.get()).second) continue;
    settings.measurement == Measurement::dirty_image ? validate_psf(*plane.psf) : validate(*plane.psf);
    validate_grid(plane.psf->grid, frame);
  }

  validate_noise(settings.noise,
                 std::ranges::any_of(problem.planes, [](const Plane& plane) { return !!plane.noise_map; }));
  validate_entropy(settings.entropy,
                   std::ranges::any_of(problem.planes, [](const Plane& plane) { return !!plane.default_model; }));
  for (const double size : settings.pixel_size) require_positive("pixel_size", size);
  for (int axis = 0; settings.tiles.size && axis < 3; ++axis) {
    require_positive("tiles.size", static_cast<double>((*settings.tiles.size)[axis]));
  }
  require(settings.tiles.halo.value_or(0) >= 0, "tiles.halo: it is negative");
  for (const Index factor : settings.oversample) require_positive("oversample", static_cast<double>(factor));
  require(settings.error_draws >= 3, "errors.draws: at least 3 are needed");
  require_positive("solver.tolerance", settings.tolerance);
  require_positive("solver.max_iterations", settings.max_iterations);
}

}  // namespace maxent
