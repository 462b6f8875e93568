// Eight floats in vector registers: the CPU's type for steps.
#pragma once

#include <bit>
#include <cmath>
#include <cstring>

#include "kernels/step.hpp"

#ifdef __AVX2__
#include <immintrin.h>
#endif

namespace maxent::cpu {

using Floats = float __attribute__((vector_size(32)));
using Integers = std::int32_t __attribute__((vector_size(32)));

template <class Vector>
MAXENT_INLINE Vector load_vector(const void* from) {
  // Going through a vector type, rather than bytes, tells the compiler that no pointer or scalar can change.
  using Unaligned [[gnu::aligned(2)]] = Vector;
  return *static_cast<const Unaligned*>(from);
}

template <class Vector>
MAXENT_INLINE void store_vector(void* to, Vector value) {
  using Unaligned [[gnu::aligned(2)]] = Vector;
  *static_cast<Unaligned*>(to) = value;
}

struct Lanes {
  static constexpr int width = 8;
  using Sum = Lanes;
  using Halves = std::uint16_t __attribute__((vector_size(16)));

  struct Mask {
    Integers bits;
    friend MAXENT_INLINE Mask operator&(Mask a, Mask b) { return {a.bits & b.bits}; }
  };

  Floats v;

  Lanes() = default;
  MAXENT_INLINE Lanes(Floats values) : v(values) {}          // NOLINT(google-explicit-constructor)
  MAXENT_INLINE Lanes(float value) : v(value - Floats{}) {}  // NOLINT(google-explicit-constructor)

  MAXENT_INLINE static Lanes counting_from(int x) { return Floats{0, 1, 2, 3, 4, 5, 6, 7} + static_cast<float>(x); }
  MAXENT_INLINE static Lanes load(const float* from, int shift = 0) { return load_vector<Floats>(from + shift); }
  MAXENT_INLINE void store(float* to) const { store_vector(to, v); }

  MAXENT_INLINE static Lanes load(const Bfloat16* from) {
#ifdef __AVX2__
    const auto wide = std::bit_cast<Integers>(_mm256_cvtepu16_epi32(std::bit_cast<__m128i>(load_vector<Halves>(from))));
#else
    const auto wide = __builtin_convertvector(load_vector<Halves>(from), Integers);
#endif
    return std::bit_cast<Floats>(wide << 16);
  }

  /// Stores the nearest Bfloat16, and returns it.
  MAXENT_INLINE Lanes store_rounded(Bfloat16* to) const {
    using Words = std::uint32_t __attribute__((vector_size(32)));
    const Words upper = (std::bit_cast<Words>(v) + 0x8000) >> 16;
#ifdef __AVX2__
    const auto words = std::bit_cast<__m256i>(upper);
    store_vector(
        to, std::bit_cast<Halves>(_mm_packus_epi32(_mm256_castsi256_si128(words), _mm256_extracti128_si256(words, 1))));
#else
    store_vector(to, __builtin_convertvector(upper, Halves));
#endif
    return std::bit_cast<Floats>(upper << 16);
  }

  friend MAXENT_INLINE Lanes operator+(Lanes a, Lanes b) { return a.v + b.v; }
  friend MAXENT_INLINE Lanes operator-(Lanes a, Lanes b) { return a.v - b.v; }
  friend MAXENT_INLINE Lanes operator*(Lanes a, Lanes b) { return a.v * b.v; }
  friend MAXENT_INLINE Lanes operator/(Lanes a, Lanes b) { return a.v / b.v; }
  friend MAXENT_INLINE Mask operator<(Lanes a, Lanes b) { return {a.v < b.v}; }
  friend MAXENT_INLINE Mask operator<=(Lanes a, Lanes b) { return {a.v <= b.v}; }
  friend MAXENT_INLINE Lanes select(Mask mask, Lanes yes, Lanes no) { return mask.bits < 0 ? yes.v : no.v; }
  /// Both give `b` where `a` is NaN.
  friend MAXENT_INLINE Lanes min(Lanes a, Lanes b) { return a.v < b.v ? a.v : b.v; }
  friend MAXENT_INLINE Lanes max(Lanes a, Lanes b) { return a.v > b.v ? a.v : b.v; }
  friend MAXENT_INLINE Lanes abs(Lanes a) { return std::bit_cast<Floats>(std::bit_cast<Integers>(a.v) & 0x7fffffff); }
  friend MAXENT_INLINE void add_product(Sum& sum, Lanes a, Lanes b) { sum.v += a.v * b.v; }

  friend MAXENT_INLINE Lanes sqrt(Lanes a) {
#ifdef __AVX2__
    return _mm256_sqrt_ps(a.v);
#else
    for (int lane = 0; lane < width; ++lane) a.v[lane] = std::sqrt(a.v[lane]);
    return a;
#endif
  }

  /// To about 12 bits.
  friend MAXENT_INLINE Lanes rough_inverse(Lanes a) {
#ifdef __AVX2__
    return _mm256_rcp_ps(a.v);
#else
    return 1.F / a;
#endif
  }
  friend MAXENT_INLINE Lanes rough_inverse_sqrt(Lanes a) {
#ifdef __AVX2__
    return _mm256_rsqrt_ps(a.v);
#else
    return 1.F / sqrt(a);
#endif
  }

  /// For positive, normal numbers: a = 2^k m with m in [1/sqrt 2, sqrt 2), and log m = 2 atanh((m - 1) / (m + 1)).
  friend MAXENT_INLINE Lanes log(Lanes a) {
    constexpr std::int32_t root_half = 0x3f3504f3;
    const auto bits = std::bit_cast<Integers>(a.v);
    const Integers k = (bits - root_half) >> 23;
    const auto m = std::bit_cast<Floats>(bits - k * (1 << 23));
    const Floats s = (m - 1.F) / (m + 1.F);
    const Floats s2 = s * s;
    return __builtin_convertvector(k, Floats) * 0.69314718F + s * (2.F + s2 * (2.F / 3 + s2 * (0.4F + s2 * 0.2959F)));
  }

  [[nodiscard]] MAXENT_INLINE float total() const {
    return ((v[0] + v[4]) + (v[2] + v[6])) + ((v[1] + v[5]) + (v[3] + v[7]));
  }
};

}  // namespace maxent::cpu
