// The Gaussian that stands for a dirty beam in a restored map.
#pragma once

#include "solver/summary.hpp"

namespace maxent {

/// Fits the main lobe of a beam that has odd sides and a peak of 1 in the middle.
CleanBeam fit_clean_beam(const Image& beam);

/// With odd sides and a peak of 1 in the middle.
Image draw_clean_beam(const CleanBeam& beam);

}  // namespace maxent
