// From the root x, which the optimiser moves freely, to the image above its floor.
//
//   square       x^2 / 4                                   positive; makes the pixel entropy's curvature constant
//   soft_square  z^2 / 4, z = (x + sqrt(x^2 + e^2)) / 2    positive and monotonic, so that no region can settle on
//                                                          negative roots; gives photon noise a size of 1 in x
//   linear       x                                         signed and complex images
#pragma once

#include "solver/tile/tile.hpp"

namespace maxent {

inline constexpr float link_softness = 0.5F;  ///< e

template <class V>
struct Linked {
  V value;
  V slope;  ///< d value / d x
};

template <class V>
MAXENT_INLINE Linked<V> through_link(Link link, V x) {
  if (link == Link::square) return {0.25F * x * x, 0.5F * x};
  if (link == Link::linear) return {x, 1.F};
  const V hypotenuse = sqrt(x * x + link_softness * link_softness);
  const V half_z = 0.25F * (x + hypotenuse);
  const V value = half_z * half_z;
  return {value, 2.F * value / hypotenuse};
}

/// `value` is positive unless the link is linear.
template <class V>
MAXENT_INLINE V root_of(Link link, V value) {
  if (link == Link::linear) return value;
  const V z = 2.F * sqrt(value);
  return link == Link::square ? z : z - 0.25F * link_softness * link_softness / z;
}

}  // namespace maxent
