// A PSF as the solver uses it.
#pragma once

#include "solver/problem.hpp"

namespace maxent {

/// The PSF scaled to sum 1 and moved so that its origin is the middle pixel of an array with odd sides.
Image centred_kernel(const Psf& psf);

/// True convolution by a centred kernel, where the kernel lies wholly inside `field`: each side of the result is
/// shorter than the field's by the kernel's side less one.
Image convolve_valid(const Image& field, const Image& kernel);

}  // namespace maxent
