#pragma once

#include <cstdint>

namespace maxent {

/// A number in [0, 1) that depends on `key` alone, and is the same on every platform: the SplitMix64 finaliser.
constexpr double uniform_from(std::uint64_t key) {
  key = (key + 1) * 0x9e3779b97f4a7c15;
  key = (key ^ (key >> 30)) * 0xbf58476d1ce4e5b9;
  key = (key ^ (key >> 27)) * 0x94d049bb133111eb;
  return static_cast<double>((key ^ (key >> 31)) >> 11) * 0x1p-53;
}

}  // namespace maxent
