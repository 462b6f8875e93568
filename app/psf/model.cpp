#include "app/psf/model.hpp"

#include <cmath>
#include <functional>
#include <numeric>

namespace maxent::psf {
namespace {

/// Radii are in units of the FWHM.
struct Profile {
  std::function<double(double)> at_squared_radius;
  double reach = 0;
};

/// 2^(-4 r²), out to 4 sigma.
Profile gaussian() {
  return {[](double squared) { return std::exp2(-4 * squared); }, 1.7};
}

/// (1 + k r²)^-beta with k = 4 (2^(1/beta) - 1). The flux outside r is (1 + k r²)^(1 - beta).
Profile moffat(double beta) {
  constexpr double flux_left_out = 0.002;
  constexpr double longest_reach = 10;
  const double k = 4 * (std::exp2(1 / beta) - 1);
  const double reach = std::sqrt((std::pow(flux_left_out, 1 / (1 - beta)) - 1) / k);
  return {[=](double squared) { return std::pow(1 + k * squared, -beta); }, std::min(reach, longest_reach)};
}

/// For each pixel along an axis, the squared distances from the centre of evenly spread points within it.
std::vector<std::vector<double>> sample_points(double fwhm, double reach) {
  if (fwhm == 0) return {{0.0}};
  constexpr double points_per_fwhm = 24;
  const int radius = static_cast<int>(std::ceil(reach * fwhm));
  const int count = static_cast<int>(std::ceil(points_per_fwhm / fwhm));
  std::vector<std::vector<double>> pixels;
  for (int pixel = -radius; pixel <= radius; ++pixel) {
    auto& points = pixels.emplace_back();
    for (int n = 0; n < count; ++n) points.push_back(std::pow((pixel - 0.5 + (n + 0.5) / count) / fwhm, 2));
  }
  return pixels;
}

double pixel_sum(const Profile& profile, std::span<const double> zs, std::span<const double> ys,
                 std::span<const double> xs) {
  double sum = 0;
  for (const double z : zs) {
    for (const double y : ys) {
      for (const double x : xs) sum += profile.at_squared_radius(z + y + x);
    }
  }
  return sum;
}

}  // namespace

Image model_psf(const config::Config& config, std::size_t item) {
  constexpr double default_beta = 3;
  constexpr Index most_pixels = Index{1} << 24;
  const Profile profile = config.word("psf.model", item) == "gaussian"
                              ? gaussian()
                              : moffat(config.number("psf.beta", item).value_or(default_beta));
  const auto fwhm = config.per_axis("psf.fwhm", 0, item).value();
  const auto zs = sample_points(fwhm[0], profile.reach);
  const auto ys = sample_points(fwhm[1], profile.reach);
  const auto xs = sample_points(fwhm[2], profile.reach);
  const Extent extent{std::ssize(zs), std::ssize(ys), std::ssize(xs)};
  if (volume(extent) > most_pixels) throw config.error("psf.fwhm", "the model would have over 16 million pixels");

  Image psf(extent);
  float* pixel = psf.data();
  for (const auto& z : zs) {
    for (const auto& y : ys) {
      for (const auto& x : xs) *pixel++ = static_cast<float>(pixel_sum(profile, z, y, x));
    }
  }
  const double sum = std::accumulate(psf.pixels().begin(), psf.pixels().end(), 0.0);
  for (float& value : psf.pixels()) value = static_cast<float>(value / sum);
  return psf;
}

}  // namespace maxent::psf
