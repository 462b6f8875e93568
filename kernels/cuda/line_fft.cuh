// Transforms of several lines by one block, in two or three stages through shared memory.
//
// The forward transform decimates in frequency and the inverse in time, so spectra stay in a scrambled order and
// nothing is ever sorted: transfer functions are made by the same code. Neighbouring threads take neighbouring
// lines, so that they share twiddle factors. A stage reaches point `base + step` of a line through an accessor
// at(line, base, step), in which `step` is a constant.
#pragma once

#include "kernels/cuda/butterflies.cuh"
#include "kernels/cuda/fused_shapes.hpp"
#include "kernels/cuda/launch.cuh"

namespace maxent::cuda {

extern __shared__ Complex shared_points[];

/// `twiddles` holds exp(-2 pi i b k / n) at [k][b] for the first stage, then likewise for the middle one.
template <LineShape shape>
struct LineFft {
  static constexpr int length = shape.length, lines = shape.lines, abreast = shape.abreast, last = shape.last;

  const Complex* twiddles;

  __device__ static constexpr int padded(int point) { return point + point / last; }

  struct InShared {
    __device__ Complex& operator()(int line, int base, int step) const {
      return shared_points[line * shape.pitch + padded(base) + padded(step)];
    }
  };

  /// Where the last stage's output goes in a spectrum in global memory: neighbouring butterflies side by side.
  __device__ static int frequency_base(int base) { return base / last; }
  __device__ static constexpr int frequency_step(int step) { return step * (length / last); }

  /// Every stage but the last, from `source` into `work`.
  template <class Source, class Work>
  __device__ void begin_forward(Source source, Work work) const {
    twiddled_stage<-1, shape.first, length>(twiddles, source, work);
    __syncthreads();
    if constexpr (shape.middle > 1) {
      twiddled_stage<-1, shape.middle, length / shape.first>(twiddles + length, work, work);
      __syncthreads();
    }
  }

  /// Undoes `begin_forward`.
  template <class Work, class Target>
  __device__ void end_inverse(Work work, Target target) const {
    __syncthreads();
    if constexpr (shape.middle > 1) {
      twiddled_stage<1, shape.middle, length / shape.first>(twiddles + length, work, work);
      __syncthreads();
    }
    twiddled_stage<1, shape.first, length>(twiddles, work, target);
  }

  template <int sign, class From, class To>
  __device__ static void last_stage(From from, To to) {
    stage<last, last>(from, to, [](Complex(&v)[last], int, int, int) { butterfly<sign>(v); });
  }

  /// The last forward stage, the product with the transfer function, and the first inverse stage.
  template <class Work, class Transfer>
  __device__ static void filter_stage(Work work, Transfer transfer, bool adjoint) {
    const float sign = adjoint ? -1 : 1;
    stage<last, last>(work, work, [&](Complex(&v)[last], int line, int base, int) {
      Complex factors[last];
      unrolled<last>([&](auto k) { factors[k] = transfer(line, base, k); });
      butterfly<-1>(v);
      unrolled<last>([&](auto k) { v[k] = v[k] * Complex{factors[k].re, sign * factors[k].im}; });
      butterfly<1>(v);
    });
  }

 private:
  /// Butterflies of `radix` points within runs of `run` points.
  template <int radix, int run, class From, class To, class Transform>
  __device__ static void stage(From from, To to, Transform transform) {
    constexpr int span = run / radix;
    constexpr int count = lines * (length / radix);
#pragma unroll 1
    for (unsigned index = threadIdx.x; index < count; index += block_threads) {
      const unsigned number = index / abreast % (length / radix);
      const int line = index % abreast + index / abreast / (length / radix) * abreast;
      const int phase = number % span;
      const int base = number / span * run + phase;
      Complex v[radix];
      unrolled<radix>([&](auto k) { v[k] = from(line, base, k * span); });
      transform(v, line, base, phase);
      unrolled<radix>([&](auto k) { to(line, base, k * span) = v[k]; });
    }
  }

  template <int sign, int radix, int run, class From, class To>
  __device__ static void twiddled_stage(const Complex* table, From from, To to) {
    constexpr int span = run / radix;
    // Where a thread keeps its phase from round to round, it loads its twiddle factors once.
    constexpr bool keeps_phase = block_threads % (abreast * span) == 0;
    float2 factors[radix - 1];
    const auto load = [&](int phase) {
      unrolled<radix - 1>(
          [&](auto k) { factors[k] = __ldg(reinterpret_cast<const float2*>(table) + phase + (k + 1) * span); });
    };
    if constexpr (keeps_phase) load(threadIdx.x / abreast % span);
    stage<radix, run>(from, to, [&](Complex(&v)[radix], int, int, int phase) {
      if constexpr (!keeps_phase) load(phase);
      if constexpr (sign < 0) butterfly<sign>(v);
      unrolled<radix - 1>([&](auto k) {
        v[k + 1] = v[k + 1] * Complex{factors[k].x, sign < 0 ? factors[k].y : -factors[k].y};
      });
      if constexpr (sign > 0) butterfly<sign>(v);
    });
  }
};

/// Calls task(std::integral_constant) for the entry of `sizes` that equals `size`.
template <auto sizes, class Task>
void with_size(Index size, Task task) {
  [&]<std::size_t... index>(std::index_sequence<index...>) {
    ((size == sizes[index] ? task(std::integral_constant<int, sizes[index]>{}) : void()), ...);
  }
  (std::make_index_sequence<sizes.size()>{});
}

}  // namespace maxent::cuda
