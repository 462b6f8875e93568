#include "solver/measurements/clean_beam.hpp"

#include <cmath>
#include <numbers>
#include <set>

#include "solver/kernel.hpp"

namespace maxent {
namespace {

constexpr double half_power = 4 * std::numbers::ln2;  ///< a Gaussian is exp(-half_power (r / FWHM)^2)

using Offset = std::pair<Index, Index>;

/// The pixels above 0.35 that join the peak, and the peak's neighbours whatever they are.
std::set<Offset> main_lobe(const Image& beam) {
  const Extent reach = reach_of(beam);
  std::set<Offset> lobe{{0, 0}};
  for (std::vector<Offset> open{{0, 0}}; !open.empty();) {
    const auto [from_y, from_x] = open.back();
    open.pop_back();
    for_each_pixel({1, 3, 3}, [&, y0 = from_y, x0 = from_x](const Extent& step) {
      const Index y = y0 + step[1] - 1;
      const Index x = x0 + step[2] - 1;
      if (std::abs(y) > reach[1] || std::abs(x) > reach[2]) return;
      const bool is_high = beam(0, reach[1] + y, reach[2] + x) > 0.35;
      if ((is_high || (y0 == 0 && x0 == 0)) && lobe.insert({y, x}).second && is_high) open.emplace_back(y, x);
    });
  }
  return lobe;
}

using Row = std::array<double, 3>;

double determinant(const std::array<Row, 3>& m) {
  return m[0][0] * (m[1][1] * m[2][2] - m[1][2] * m[2][1]) - m[0][1] * (m[1][0] * m[2][2] - m[1][2] * m[2][0]) +
         m[0][2] * (m[1][0] * m[2][1] - m[1][1] * m[2][0]);
}

}  // namespace

/// Least squares for -log B = a y^2 + 2 b x y + c x^2, weighted by B^2 so that errors count as they do in B.
CleanBeam fit_clean_beam(const Image& beam) {
  const Extent reach = reach_of(beam);
  std::array<Row, 3> normal{};
  Row right{};
  for (const auto& [y, x] : main_lobe(beam)) {
    const double value = std::clamp<double>(beam(0, reach[1] + y, reach[2] + x), 0.01, 1);
    const Row terms{static_cast<double>(y * y), static_cast<double>(2 * x * y), static_cast<double>(x * x)};
    for (int i = 0; i < 3; ++i) {
      right[i] -= value * value * terms[i] * std::log(value);
      for (int j = 0; j < 3; ++j) normal[i][j] += value * value * terms[i] * terms[j];
    }
  }
  if (!(determinant(normal) > 0)) return {1, 1, 0};  // a beam of one row or column
  Row form{};
  for (int i = 0; i < 3; ++i) {
    std::array<Row, 3> replaced = normal;
    replaced[i] = right;
    form[i] = determinant(replaced) / determinant(normal);
  }
  const auto [a, b, c] = form;
  const double spread = std::hypot((a - c) / 2, b);
  const double widest = 2 * static_cast<double>(std::max(reach[1], reach[2]));
  const auto fwhm = [&](double curvature) {
    return std::sqrt(half_power / std::max(curvature, half_power / (widest * widest)));
  };
  return {fwhm((a + c) / 2 - spread), fwhm((a + c) / 2 + spread), 0.5 * std::atan2(-2 * b, c - a)};
}

Image draw_clean_beam(const CleanBeam& beam) {
  const auto reach = static_cast<Index>(std::ceil(2.5 * beam.major));
  Image image({1, 2 * reach + 1, 2 * reach + 1});
  for_each_pixel(image.extent(), [&](const Extent& at) {
    const auto y = static_cast<double>(at[1] - reach);
    const auto x = static_cast<double>(at[2] - reach);
    const double along = (y * std::cos(beam.angle) + x * std::sin(beam.angle)) / beam.major;
    const double across = (x * std::cos(beam.angle) - y * std::sin(beam.angle)) / beam.minor;
    image(at) = static_cast<float>(std::exp(-half_power * (along * along + across * across)));
  });
  return image;
}

}  // namespace maxent
