#include "solver/psf/models.hpp"

#include <cmath>

#include "solver/errors.hpp"
#include "solver/kernel.hpp"
#include "solver/parallel.hpp"

namespace maxent {
namespace {

constexpr double longest_reach = 10;

/// The field at v = pi D theta / lambda behind an annular pupil, 1 on the axis.
double airy_amplitude(double v, double obscuration) {
  const auto open = [](double x) { return x == 0 ? 1 : 2 * j1(x) / x; };
  const double stopped = obscuration * obscuration;
  return (open(v) - stopped * open(obscuration * v)) / (1 - stopped);
}

}  // namespace

/// 2^(-4 r²), out to 4 sigma.
Profile gaussian_profile() {
  return {[](double squared) { return std::exp2(-4 * squared); }, 1.7};
}

/// (1 + k r²)^-beta with k = 4 (2^(1/beta) - 1). The flux outside r is (1 + k r²)^(1 - beta).
Profile moffat_profile(double beta) {
  constexpr double flux_left_out = 0.002;
  const double k = 4 * (std::exp2(1 / beta) - 1);
  const double reach = std::sqrt((std::pow(flux_left_out, 1 / (1 - beta)) - 1) / k);
  return {[=](double squared) { return std::pow(1 + k * squared, -beta); }, std::min(reach, longest_reach)};
}

Profile airy_profile(double obscuration) {
  double half = 0;  // v at half maximum, by bisection
  for (int bit = 0; bit < 40; ++bit) {
    const double further = half + std::ldexp(1, -bit);
    if (std::pow(airy_amplitude(further, obscuration), 2) > 0.5) half = further;
  }
  return {[=](double squared) { return std::pow(airy_amplitude(2 * half * std::sqrt(squared), obscuration), 2); },
          longest_reach};
}

Profile disc_profile() {
  return {[](double squared) { return squared <= 0.25 ? 1.0 : 0.0; }, 0.5, 1000};
}

Image blank_model(const Extent& reach) {
  constexpr double most_pixels = 1 << 26;
  const Point size = point_at(extent_for(reach));
  if (size[0] * size[1] * size[2] > most_pixels) throw InputError("the model would have over 67 million pixels");
  return Image(extent_for(reach));
}

std::vector<double> points_in_pixel(double count) {
  std::vector<double> points(static_cast<std::size_t>(std::max(1.0, std::ceil(count))));
  for (std::size_t index = 0; index < points.size(); ++index) {
    points[index] = (static_cast<double>(index) + 0.5) / static_cast<double>(points.size()) - 0.5;
  }
  return points;
}

Image profile_psf(const Profile& profile, const Point& fwhm, double angle, const std::optional<Extent>& reach) {
  const double cosine = std::cos(angle);
  const double sine = std::sin(angle);
  const Point span{fwhm[0], std::hypot(fwhm[1] * cosine, fwhm[2] * sine), std::hypot(fwhm[1] * sine, fwhm[2] * cosine)};
  Extent radius{};
  std::array<std::vector<double>, 3> points;
  for (int axis = 0; axis < 3; ++axis) {
    radius[axis] = reach ? (*reach)[axis] : static_cast<Index>(std::ceil(profile.reach * span[axis]));
    const double finest = axis == 0 || angle == 0 ? fwhm[axis] : std::min(fwhm[1], fwhm[2]);
    points[axis] = points_in_pixel(finest > 0 ? std::min(profile.points_per_width / finest, 256.0) : 1);
  }
  Image psf = blank_model(radius);
  in_parallel(volume(psf.extent()), [&](Index index) {
    const Point at = point_at(relative_to({position_of(index, psf.extent())}, radius).origin);
    double sum = 0;
    for (const double z : points[0]) {
      const double axial = fwhm[0] > 0 ? (at[0] + z) / fwhm[0] : 0;
      for (const double y : points[1]) {
        for (const double x : points[2]) {
          const double along = ((at[2] + x) * cosine + (at[1] + y) * sine) / fwhm[2];
          const double across = ((at[1] + y) * cosine - (at[2] + x) * sine) / fwhm[1];
          sum += profile.at_squared_radius(axial * axial + along * along + across * across);
        }
      }
    }
    psf.data()[index] = static_cast<float>(sum);
  });
  return with_unit_sum(std::move(psf));
}

Image motion_psf(double along_y, double along_x) {
  // Each pixel gets the time that the point spends in it, with time running from -1/2 to 1/2.
  const auto stay = [](Index pixel, double speed) {
    const double first = (static_cast<double>(pixel) - 0.5) / speed;
    const double last = (static_cast<double>(pixel) + 0.5) / speed;
    return std::pair(std::max(std::min(first, last), -0.5), std::min(std::max(first, last), 0.5));
  };
  const Extent reach{0, std::lround(std::abs(along_y) / 2), std::lround(std::abs(along_x) / 2)};
  Image psf = blank_model(reach);
  for_each_pixel(psf.extent(), [&](const Extent& at) {
    const auto [enters_row, leaves_row] = stay(at[1] - reach[1], along_y);
    const auto [enters_column, leaves_column] = stay(at[2] - reach[2], along_x);
    psf(at) =
        static_cast<float>(std::max(0.0, std::min(leaves_row, leaves_column) - std::max(enters_row, enters_column)));
  });
  return with_unit_sum(std::move(psf));
}

}  // namespace maxent
