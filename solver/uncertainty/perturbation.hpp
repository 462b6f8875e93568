// Random changes to the data that have the variance of their noise.
#pragma once

#include "solver/problem.hpp"

namespace maxent {

/// In sigmas. Larger changes would measure the scatter of a noisier image; smaller ones drown in the solver's
/// tolerance.
inline constexpr float perturbation_size = 0.5F;

/// In each draw, each datum moves up or down by perturbation_size times its own sigma.
class Perturbation {
 public:
  /// `noise` has every choice made. Planes with different `seed`s get independent signs.
  Perturbation(Plane plane, const NoiseSettings& noise, std::uint64_t seed);

  [[nodiscard]] SourcePointer data(int draw) const;

  /// How far each of these `data` moves: 0 where it is not measured or is saturated.
  [[nodiscard]] Image amplitudes(const Box& box, const Image& data) const;
  /// 1 or -1, for the pixel at `index` in the whole plane.
  [[nodiscard]] float sign(int draw, Index index) const;

 private:
  Plane plane_;
  NoiseSettings noise_;
  std::uint64_t seed_;
};

}  // namespace maxent
