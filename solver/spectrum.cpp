#include "solver/spectrum.hpp"

#include <cmath>

#include "kernels/cpu/batched_fft.hpp"

namespace maxent {
namespace {

Complex* as_kernel_type(Spectrum& values) { return reinterpret_cast<Complex*>(values.data()); }

FftLayout dense_layout(FftLayout::Kind kind, const Extent& size) { return {kind, size, size[2], 0, 0}; }

}  // namespace

Extent fast_extent(const Extent& size) {
  const auto is_fast = [](Index length) {
    for (const Index prime : {2, 3, 5}) {
      while (length % prime == 0) length /= prime;
    }
    return length == 1;
  };
  Extent fast = size;
  for (Index& length : fast) {
    while (!is_fast(length)) ++length;
  }
  return fast;
}

struct RealTransform::Plan {
  FftLayout layout;
  cpu::Executor executor{1, Grid(), 0};
  cpu::BatchedFft fft{executor, layout, 1};
};

RealTransform::RealTransform(const Extent& size) : plan_(new Plan{dense_layout(FftLayout::Kind::real, size)}) {}

RealTransform::~RealTransform() = default;

Spectrum RealTransform::forward(const Image& image) const {
  const Extent size = plan_->layout.size;
  const Extent given = image.extent();
  Image padded(size);
  for (Index z = 0; z < given[0]; ++z) {
    for (Index y = 0; y < given[1]; ++y) {
      float* row = &padded(z % size[0], y % size[1], 0);
      for (Index x = 0, to = 0; x < given[2]; ++x, to = to + 1 == size[2] ? 0 : to + 1) {
        if (!std::isnan(image(z, y, x))) row[to] += image(z, y, x);
      }
    }
  }
  Spectrum spectrum(plan_->layout.spectrum_size());
  plan_->fft.forward(padded.data(), as_kernel_type(spectrum), 1);
  return spectrum;
}

Image RealTransform::inverse(Spectrum spectrum) const {
  Image image(plan_->layout.size);
  plan_->fft.inverse(as_kernel_type(spectrum), image.data(), 1);
  return image;
}

int RealTransform::multiplicity(Index frequency) const {
  const Index x = frequency % plan_->layout.spectrum_pitch();
  return x == 0 || 2 * x == plan_->layout.size[2] ? 1 : 2;
}

void transform_complex(Spectrum& values, const Extent& size, bool inverse) {
  cpu::Executor executor(1, Grid(), 0);
  const cpu::BatchedFft fft(executor, dense_layout(FftLayout::Kind::complex, size), 1);
  inverse ? fft.inverse(as_kernel_type(values), 1) : fft.forward(as_kernel_type(values), 1);
  const float scale = 1 / std::sqrt(static_cast<float>(volume(size)));
  for (auto& value : values) value *= scale;
}

float squared_frequency(Index frequency, const Extent& size) {
  const Extent at = position_of(frequency, size);
  double sum = 0;
  for (int axis = 0; axis < 3; ++axis) {
    sum += std::pow(
        2.0 * static_cast<double>(std::min(at[axis], size[axis] - at[axis])) / static_cast<double>(size[axis]), 2);
  }
  return static_cast<float>(sum);
}

}  // namespace maxent
