// Takes the camera out of a PSF that was photographed.
#pragma once

#include <optional>

#include "solver/psf/shape.hpp"

namespace maxent {

struct CleanedPsf {
  Image pixels;
  double offset = 0;  ///< that was subtracted in the brightest slice
  double noise = 0;   ///< of one pixel
};

/// Nothing for a PSF that is fit to use as it is. Otherwise, where a compact core stands on a level floor or in noise
/// around zero, the floor is subtracted from each slice, and the wings are smoothed as far as their noise demands.
std::optional<CleanedPsf> cleaned_psf(const Image& psf);

/// The last step of that alone, for a PSF whose floor is zero.
Image without_noise(const Image& psf);

}  // namespace maxent
