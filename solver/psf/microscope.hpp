// The scalar Gibson-Lanni model of a fluorescence microscope, with the cover glass that the objective was made for.
#pragma once

#include <optional>

#include "solver/psf/shape.hpp"

namespace maxent {

/// Lengths are in micrometres.
struct Microscope {
  double numerical_aperture = 0;
  double emission = 0;  ///< wavelength in vacuum
  double immersion_index = 0;
  double sample_index = 0;
  double depth = 0;  ///< of the source, beyond the cover glass

  struct Confocal {
    double excitation = 0;
    double pinhole = 0;  ///< its diameter, as seen in the sample
  };
  std::optional<Confocal> confocal;

  /// The diameter of the first dark ring.
  [[nodiscard]] double airy_unit() const { return 1.22 * emission / numerical_aperture; }
};

/// How many voxels from its middle hold what matters of the PSF. A voxel of no depth gives the focal plane.
Extent microscope_reach(const Microscope& microscope, const Point& voxel);

/// Integrated over voxels, centred on the best focus, and of sum 1. With z the focus moves deeper into the sample.
Image microscope_psf(const Microscope& microscope, const Point& voxel, const Extent& reach);

}  // namespace maxent
