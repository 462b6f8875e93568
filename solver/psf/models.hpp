// PSFs from formulas. Each is integrated over pixels, has odd sides, is centred, and sums to 1.
#pragma once

#include <functional>
#include <optional>

#include "solver/psf/shape.hpp"

namespace maxent {

/// Radii are in units of the full width at half maximum.
struct Profile {
  std::function<double(double)> at_squared_radius;
  double reach = 0;
  double points_per_width = 24;  ///< that the integral over a pixel needs
};

Profile gaussian_profile();
Profile moffat_profile(double beta);
/// `obscuration` is the diameter of the pupil's central stop over the pupil's own.
Profile airy_profile(double obscuration);
Profile disc_profile();

/// `fwhm` is in pixels, and 0 along z for a plane. `angle`, in radians, turns the x axis towards the y axis. With no
/// `reach`, the profile's own is taken.
Image profile_psf(const Profile& profile, const Point& fwhm, double angle, const std::optional<Extent>& reach = {});

/// Even motion through (y, x) pixels.
Image motion_psf(double along_y, double along_x);

/// Zeros. Throws InputError for a size that can only be a mistake.
Image blank_model(const Extent& reach);

/// Where `count` evenly spread points lie in a pixel, from its centre.
std::vector<double> points_in_pixel(double count);

}  // namespace maxent
