// The sample on which trial values are solved: the whole problem if it is small, and otherwise a few patches of it.
#pragma once

#include "solver/choice/survey.hpp"

namespace maxent {

/// The most pixels in a sample.
inline constexpr Index sample_pixels = 160'000;

struct Patch : Block {
  double weight = 1;  ///< how many such patches it stands for
};

/// Rough parts of an image hold most of its error, so they are likelier to be drawn, and then weigh less. `halo`
/// sets the least useful size. The sample depends on neither the device nor the tiling.
std::vector<Patch> choose_patches(std::span<const Plane> planes, std::span<const BlockStatistics> blocks,
                                  const Extent& halo);

/// The patch as a plane of its own, in memory and with no sinks. Its data are NaN wherever nothing was measured.
Plane cut_out(const Plane& plane, const Box& box);

}  // namespace maxent
