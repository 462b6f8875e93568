// Which part of a frame to solve and to keep, for the part that is on the screen.
#pragma once

#include "kernels/extent.hpp"

namespace maxent::tuner {

/// The most pixels of a result that are held at full resolution. Wider views are drawn from a binned overview.
constexpr Index most_held_pixels = Index{24} << 20;

constexpr bool contains(const Box& outer, const Box& inner) { return intersection(outer, inner) == inner; }
constexpr bool is_wide(const Box& box) { return volume(box.size) > most_held_pixels; }

/// The middle of a box, at most `side` pixels along y and x.
constexpr Box middle_of(Box box, Index side) {
  for (const int axis : {1, 2}) {
    const Index length = std::min(side, box.size[axis]);
    box.origin[axis] += (box.size[axis] - length) / 2;
    box.size[axis] = length;
  }
  return box;
}

/// The whole frame, at the z of this box.
constexpr Box slice_of(const Box& box, const Extent& frame) { return {{box.origin[0], 0, 0}, {1, frame[1], frame[2]}}; }

/// A little more than is visible, so that small pans and steps in z need no solve, and tile sizes recur.
constexpr Box region_for(const Box& visible, const Extent& frame) {
  if (is_wide(visible)) return slice_of(visible, frame);
  constexpr Extent step{4, 32, 32};
  Box region;
  for (int axis = 0; axis < 3; ++axis) {
    region.origin[axis] = visible.origin[axis] / step[axis] * step[axis];
    region.size[axis] = std::min(round_up(visible.end(axis), step[axis]), frame[axis]) - region.origin[axis];
  }
  return is_wide(region) ? visible : region;
}

/// The pixels to hold on to while `region` is solved.
constexpr Box held_around(const Box& region, const Extent& frame) {
  const Box whole{{}, frame};
  if (!is_wide(whole)) return whole;
  return is_wide(region) ? middle_of(region, 2048) : intersection(grown(region, {4, 1024, 1024}), whole);
}

}  // namespace maxent::tuner
