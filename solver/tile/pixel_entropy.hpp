// The classic entropies, pixel by pixel, relative to a default model m. With F the image above its floor:
//
//   positive   S = F log(F / m) - F + m                                dS/dF = log(F / m)
//   signed     S = |F| asinh(|F| / 2m) - sqrt(|F|^2 + 4 m^2) + 2m      dS/dF = asinh(|F| / 2m) F / |F|
#pragma once

#include "solver/tile/link.hpp"

namespace maxent {

template <class V>
struct PenaltySlope {
  V gradient;   ///< d (alpha S) / dx
  V curvature;  ///< about d^2 (alpha S) / dx^2
};

/// Elements from a pixel of a complex image to its other component.
MAXENT_INLINE int to_other_component(const Grid& grid, const Site& site) {
  return site.z < grid.depth / 2 ? grid.size() / 2 : -grid.size() / 2;
}

class PixelEntropy {
 public:
  static constexpr float peak_weight = 0;

  MAXENT_INLINE PixelEntropy(const Arena& arena, const Tile& tile)
      : grid_(arena.grid),
        roots_(arena.features.components == 2 ? tile.root() : nullptr),
        defaults_(tile.default_model()),
        inverse_default_(1 / tile.parameters().default_level),
        alpha_(tile.parameters().alpha),
        is_signed_(tile.parameters().link == Link::linear) {}

  template <class V>
  MAXENT_INLINE PenaltySlope<V> slope(const Site& site, const Linked<V>& image) const {
    const V inverse_model = defaults_ != nullptr ? 1.F / V::load(defaults_ + site.offset) : V(inverse_default_);
    if (!is_signed_) return {alpha_ * image.slope * log(image.value * inverse_model + 1e-30F), alpha_};

    V square = image.value * image.value;
    if (roots_ != nullptr) {
      const V other = V::load(roots_ + site.offset + to_other_component(grid_, site));
      square = square + other * other;
    }
    const V size = sqrt(square) * (0.5F * inverse_model);
    const V hypotenuse = sqrt(size * size + 1.F);
    // asinh(size) / size; its logarithm would lose all precision near 0.
    const V ratio = select(size < V(0.05F), 1.F - size * size * (1.F / 6), log(size + hypotenuse) / size);
    const V weight = 0.5F * alpha_ * ratio * inverse_model;
    return {weight * image.value, weight};
  }

 private:
  Grid grid_;
  const float *roots_, *defaults_;
  float inverse_default_, alpha_;
  bool is_signed_;
};

}  // namespace maxent
