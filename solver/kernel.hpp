// A PSF as the solver uses it.
#pragma once

#include "solver/problem.hpp"

namespace maxent {

/// Weighted by the excess over half the peak. Within 0.1 of a pixel's centre, it is that centre.
std::array<double, 3> core_centroid(const Image& psf);

Image with_unit_sum(Image kernel);

/// The PSF scaled to sum 1 and moved so that its origin is the middle pixel of an array with odd sides.
Image centred_kernel(const Psf& psf);

/// True convolution by a centred kernel, where the kernel lies wholly inside `field`: each side of the result is
/// shorter than the field's by the kernel's side less one.
Image convolve_valid(const Image& field, const Image& kernel);

/// The same, with the image's own size, as if it were dark outside.
Image convolve_same(const Image& image, const Image& kernel);

/// A centred Gaussian of sum 1. It has no width along an axis whose FWHM is 0.
Image gaussian_kernel(const std::array<double, 3>& fwhm);

/// The centred kernel of one centred kernel after another.
Image combined_kernel(const Image& first, const Image& second);

/// How far a centred kernel reaches from its middle.
Extent reach_of(const Image& kernel);

/// The extra data that a tile needs on each side, for its own pixels to come out as in the whole image.
Extent halo_for(const Image& kernel);

}  // namespace maxent
