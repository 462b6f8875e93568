// PSFs that come as pixels: from a file, or from stars.
#pragma once

#include "app/formats/description.hpp"
#include "solver/problem.hpp"
#include "solver/psf/shape.hpp"

namespace maxent::psf {

/// The PSF's pixels to one of the data's, along each axis for which both state sizes that can be compared.
std::array<std::optional<double>, 3> stated_sampling(const formats::PixelSize& psf, const formats::PixelSize& data);

bool needs_resampling(const Point& step);

/// A PSF for output pixels that measure `step` of its own, with a camera's offset and noise removed if `may_clean`.
/// One that needs neither is returned as it is.
Psf prepared(Psf psf, const Point& step, bool may_clean);

/// One PSF that varies over the field, from those of equal regions, row by row.
Psf as_grid(std::vector<Psf> psfs, Index columns);

/// Such as "3.1 x 3.2".
std::string widths_text(const Image& psf);

}  // namespace maxent::psf
