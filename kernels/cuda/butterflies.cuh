// Small Fourier transforms in one thread's registers.
#pragma once

#include <numbers>
#include <utility>

#include "kernels/step.hpp"

namespace maxent::cuda {

/// Calls task(std::integral_constant) for 0 to count - 1.
template <int count, class Task>
__device__ __forceinline__ void unrolled(Task task) {
  [&]<int... index>(std::integer_sequence<int, index...>) { (task(std::integral_constant<int, index>{}), ...); }
  (std::make_integer_sequence<int, count>{});
}

/// exp(2 pi i k / n) by its series, for the compiler to evaluate.
constexpr Complex root_of_unity(int k, int n) {
  const double angle = 2 * std::numbers::pi * k / n;
  double parts[4] = {};
  double term = 1;
  for (int power = 0; power < 48; term *= angle / ++power) parts[power % 4] += term;
  return {static_cast<float>(parts[0] - parts[2]), static_cast<float>(parts[1] - parts[3])};
}

/// z exp(sign 2 pi i k / n)
template <int sign, int k, int n>
__device__ __forceinline__ Complex turned(Complex z) {
  if constexpr (k == 0) {
    return z;
  } else if constexpr (2 * k == n) {
    return {-z.re, -z.im};
  } else if constexpr (4 * k == n || 4 * k == 3 * n) {
    return (sign > 0) == (4 * k == n) ? Complex{-z.im, z.re} : Complex{z.im, -z.re};
  } else {
    constexpr Complex root = root_of_unity(sign * k, n);
    return z * Complex{root.re, root.im};
  }
}

/// v[k] = sum_j v[j] exp(sign 2 pi i j k / n), in natural order.
template <int sign, int n>
__device__ __forceinline__ void butterfly(Complex (&v)[n]) {
  if constexpr (n == 2) {
    const Complex first = v[0];
    v[0] = first + v[1];
    v[1] = first - v[1];
  } else if constexpr (n % 2 == 1) {
    // Points j and n - j meet as a sum, which takes the cosines, and a difference, which takes the sines.
    constexpr int half = n / 2;
    const Complex first = v[0];
    Complex sums[half], differences[half];
    unrolled<half>([&](auto j) {
      sums[j] = v[j + 1] + v[n - 1 - j];
      differences[j] = v[j + 1] - v[n - 1 - j];
    });
    unrolled<half>([&](auto k) {
      Complex even = first;
      Complex odd{-0.F, -0.F};
      unrolled<half>([&](auto j) {
        constexpr Complex root = root_of_unity(sign * ((decltype(j)::value + 1) * (decltype(k)::value + 1) % n), n);
        even = {even.re + root.re * sums[j].re, even.im + root.re * sums[j].im};
        odd = {odd.re - root.im * differences[j].im, odd.im + root.im * differences[j].re};
      });
      v[0] = v[0] + sums[k];
      v[k + 1] = even + odd;
      v[n - 1 - k] = even - odd;
    });
  } else {
    constexpr int outer = n % 4 == 0 && n > 4 ? 4 : 2;
    constexpr int inner = n / outer;
    Complex rows[outer][inner];
    unrolled<inner>([&](auto j) {
      Complex column[outer];
      unrolled<outer>([&](auto i) { column[i] = v[i * inner + j]; });
      butterfly<sign>(column);
      unrolled<outer>([&](auto k) { rows[k][j] = turned<sign, decltype(k)::value* decltype(j)::value, n>(column[k]); });
    });
    unrolled<outer>([&](auto k) {
      butterfly<sign>(rows[k]);
      unrolled<inner>([&](auto j) { v[j * outer + k] = rows[k][j]; });
    });
  }
}

}  // namespace maxent::cuda
