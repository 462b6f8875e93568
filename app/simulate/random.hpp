#pragma once

#include <cmath>
#include <random>

namespace maxent::simulate {

/// Each seed has many independent streams.
class Random {
 public:
  Random(std::uint32_t seed, std::uint32_t stream) : engine_((std::uint64_t{stream} << 32U) | seed) {}

  double uniform(double low = 0, double high = 1) { return std::uniform_real_distribution(low, high)(engine_); }
  double normal() { return normal_(engine_); }
  double poisson(double mean) {
    constexpr double nearly_normal = 1e9;
    if (mean > nearly_normal) return mean + std::sqrt(mean) * normal();
    return mean > 0 ? static_cast<double>(std::poisson_distribution<std::int64_t>(mean)(engine_)) : 0;
  }

 private:
  std::mt19937_64 engine_;
  std::normal_distribution<double> normal_;
};

}  // namespace maxent::simulate
