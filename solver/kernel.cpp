#include "solver/kernel.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

#include "solver/spectrum.hpp"

namespace maxent {
namespace {

/// The sum of weight(pixel) over each slice across `axis`.
template <class Weight>
std::vector<double> profile(const Image& image, int axis, Weight weight) {
  std::vector<double> sums(image.extent()[axis]);
  for_each_pixel(image.extent(), [&](const Extent& at) { sums[at[axis]] += weight(static_cast<double>(image(at))); });
  return sums;
}

double total(const std::vector<double>& values) { return std::accumulate(values.begin(), values.end(), 0.0); }

/// The least radius about the middle outside which at most `share` of the profile lies.
Index radius_leaving(const std::vector<double>& sums, double share) {
  const Index middle = std::ssize(sums) / 2;
  Index radius = middle;
  for (double allowed = share * total(sums); radius > 0; --radius) {
    allowed -= sums[middle - radius] + sums[middle + radius];
    if (allowed < 0) break;
  }
  return radius;
}

/// Moves `origin` to the middle of an odd side, by Lanczos interpolation where it falls between pixels.
Image centred_along(const Image& image, int axis, double origin) {
  constexpr Index lobes = 5;
  const auto whole = static_cast<Index>(std::floor(origin));
  const double fraction = origin - static_cast<double>(whole);
  const auto sinc = [](double x) { return std::sin(std::numbers::pi * x) / (std::numbers::pi * x); };
  std::vector<std::pair<Index, double>> taps;
  for (Index tap = 1 - lobes; fraction > 0 && tap <= lobes; ++tap) {
    const double distance = static_cast<double>(tap) - fraction;
    taps.emplace_back(tap, sinc(distance) * sinc(distance / lobes));
  }
  if (taps.empty()) taps.emplace_back(0, 1);

  Extent size = image.extent();
  const Index length = size[axis];
  const Index radius = std::max(whole + (fraction > 0 ? 1 : 0), length - 1 - whole);
  size[axis] = 2 * radius + 1;
  Image moved(size);
  for_each_pixel(size, [&](const Extent& at) {
    double sum = 0;
    for (Extent from = at; const auto& [tap, weight] : taps) {
      from[axis] = at[axis] - radius + whole + tap;
      if (from[axis] >= 0 && from[axis] < length) sum += weight * image(from);
    }
    moved(at) = static_cast<float>(sum);
  });
  return moved;
}

/// Every pixel of reach costs a pixel on each side of each tile, so wings that float32 would lose are cut off.
Image trimmed(const Image& kernel) {
  Box kept;
  for (int axis = 0; axis < 3; ++axis) {
    const Index radius = radius_leaving(profile(kernel, axis, [](double value) { return std::abs(value); }), 3e-7);
    kept.origin[axis] = kernel.extent()[axis] / 2 - radius;
    kept.size[axis] = 2 * radius + 1;
  }
  return {kernel, kept};
}

/// The part `kept` of the full convolution, whose pixel 0 is the product of the two first pixels.
Image convolve(const Image& image, const Image& kernel, const Extent& needed, const Box& kept) {
  const Extent size = fast_extent(needed);
  const RealTransform transform(size);
  Spectrum product = transform.forward(image);
  const Spectrum transfer = transform.forward(kernel);
  const float scale = 1 / static_cast<float>(volume(size));
  for (std::size_t index = 0; index < product.size(); ++index) product[index] *= scale * transfer[index];
  return {transform.inverse(std::move(product)), kept};
}

}  // namespace

std::array<double, 3> core_centroid(const Image& psf) {
  const double half_peak = 0.5 * *std::ranges::max_element(psf.pixels());
  std::array<double, 3> centroid{};
  for (int axis = 0; axis < 3; ++axis) {
    const auto sums = profile(psf, axis, [&](double value) { return std::max(value - half_peak, 0.0); });
    for (Index at = 0; at < std::ssize(sums); ++at) centroid[axis] += static_cast<double>(at) * sums[at];
    centroid[axis] /= total(sums);
    if (std::abs(centroid[axis] - std::round(centroid[axis])) <= 0.1) centroid[axis] = std::round(centroid[axis]);
  }
  return centroid;
}

Image with_unit_sum(Image kernel) {
  const double sum = std::accumulate(kernel.pixels().begin(), kernel.pixels().end(), 0.0);
  for (float& value : kernel.pixels()) value = static_cast<float>(value / sum);
  return kernel;
}

Image centred_kernel(const Psf& psf) {
  const std::array<double, 3> origin = psf.origin ? *psf.origin : core_centroid(psf.pixels);
  Image kernel = with_unit_sum(psf.pixels);
  for (int axis = 0; axis < 3; ++axis) kernel = centred_along(kernel, axis, origin[axis]);
  return with_unit_sum(trimmed(kernel));
}

Image convolve_valid(const Image& field, const Image& kernel) {
  Box valid;
  for (int axis = 0; axis < 3; ++axis) {
    valid.origin[axis] = kernel.extent()[axis] - 1;
    valid.size[axis] = field.extent()[axis] - valid.origin[axis];
  }
  return convolve(field, kernel, field.extent(), valid);
}

Image convolve_same(const Image& image, const Image& kernel) {
  const Box frame{reach_of(kernel), image.extent()};
  return convolve(image, kernel, grown(frame, frame.origin).size, frame);
}

Image gaussian_kernel(const std::array<double, 3>& fwhm) {
  Extent size{};
  for (int axis = 0; axis < 3; ++axis) size[axis] = 2 * static_cast<Index>(std::ceil(2 * fwhm[axis])) + 1;
  Image kernel(size);
  for_each_pixel(size, [&](const Extent& at) {
    double exponent = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const Index distance = at[axis] - size[axis] / 2;
      if (distance != 0) exponent += 4 * std::pow(static_cast<double>(distance) / fwhm[axis], 2);
    }
    kernel(at) = static_cast<float>(std::exp2(-exponent));
  });
  return with_unit_sum(std::move(kernel));
}

Image combined_kernel(const Image& first, const Image& second) {
  const Extent size = grown({{}, first.extent()}, reach_of(second)).size;
  return convolve(first, second, size, {{}, size});
}

Extent reach_of(const Image& kernel) {
  return {kernel.extent()[0] / 2, kernel.extent()[1] / 2, kernel.extent()[2] / 2};
}

/// A tile knows nothing of the light just outside its data, and explains it as best it can. The error starts as far
/// in as the kernel carries light, and dies away over several widths of its core.
Extent halo_for(const Image& kernel) {
  Extent halo{};
  for (int axis = 0; axis < 3; ++axis) {
    const auto squares = profile(kernel, axis, [](double value) { return value * value; });
    double moment = 0;
    for (Index at = 0; at < std::ssize(squares); ++at)
      moment += std::pow(at - std::ssize(squares) / 2, 2) * squares[at];
    const double core_sigma = std::sqrt(2 * moment / total(squares));
    const Index wings = radius_leaving(profile(kernel, axis, [](double value) { return std::abs(value); }), 0.02);
    halo[axis] = std::max<Index>(12, wings + std::lround(7 * core_sigma));
  }
  return halo;
}

}  // namespace maxent
