// A PSF from the stars or beads in an image.
#pragma once

#include "solver/problem.hpp"
#include "solver/psf/shape.hpp"

namespace maxent {

/// A local maximum that stands clear of the noise.
struct Spot {
  Extent at{};
  double height = 0;  ///< above the sky around it
  double noise = 0;   ///< of one pixel of that sky
  Point fwhm{};       ///< NaN where it could not be measured
  bool is_saturated = false;
};

/// Brightest first. Reads the plane a block at a time; values from `saturation` up are not to be trusted.
std::vector<Spot> find_spots(const Plane& plane, double saturation);

struct StarSettings {
  std::optional<double> saturation;  ///< by default, where the brightest pixels pile up
  Extent oversample{1, 1, 1};
  std::optional<Extent> reach;  ///< in data pixels; by default, from the stars' width
  Index rows = 1, columns = 1;  ///< of equal regions, each of which gets its own PSF
};

struct MeasuredPsf {
  Image pixels;  ///< centred, with odd sides and of sum 1
  Index stars = 0;
};

/// One for each region, row by row. A region with too few stars borrows the nearest. Throws InputError if there are
/// none.
std::vector<MeasuredPsf> measure_psfs(const Plane& plane, const StarSettings& settings);

}  // namespace maxent
