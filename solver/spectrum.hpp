// Fourier transforms of single images on the host, for the work around a solve.
#pragma once

#include <complex>
#include <memory>
#include <vector>

#include "solver/raster.hpp"

namespace maxent {

using Spectrum = std::vector<std::complex<float>>;

/// The least size from `size` up whose only prime factors are 2, 3 and 5.
Extent fast_extent(const Extent& size);

/// Unnormalised transforms between real images and their half spectra. Several threads may use one at once.
class RealTransform {
 public:
  explicit RealTransform(const Extent& size);
  ~RealTransform();
  RealTransform(const RealTransform&) = delete;
  RealTransform& operator=(const RealTransform&) = delete;

  /// A smaller image is padded with zeros, and a larger one wraps around. NaN counts as zero.
  [[nodiscard]] Spectrum forward(const Image& image) const;
  [[nodiscard]] Image inverse(Spectrum spectrum) const;

  /// How many frequencies of the full spectrum this one stands for: 1 or 2.
  [[nodiscard]] int multiplicity(Index frequency) const;

 private:
  struct Plan;
  std::unique_ptr<Plan> plan_;
};

/// Unitary, in place, on a dense array whose zero frequency is first.
void transform_complex(Spectrum& values, const Extent& size, bool inverse);

/// From a centred grid to one that starts at zero, or with `centring` the other way.
template <class Values>
void shift_origin(Values&& values, const Extent& size, bool centring) {
  const std::vector before(values.begin(), values.end());
  Index first = 0;
  for_each_pixel(size, [&](Extent at) {
    for (int axis = 0; axis < 3; ++axis) at[axis] = (at[axis] + size[axis] / 2) % size[axis];
    const Index centred = offset(at, dense(size));
    values[centring ? centred : first] = before[centring ? first : centred];
    ++first;
  });
}

/// The square of a frequency's size, each axis counting 1 at its highest. Zero is first.
float squared_frequency(Index frequency, const Extent& size);

}  // namespace maxent
