// PSFs from formulas.
#pragma once

#include "app/config/config.hpp"
#include "solver/raster.hpp"

namespace maxent::psf {

/// The model that entry `item` of the config's `psf` describes: integrated over pixels, with odd sides, centred,
/// and of sum 1. It is a volume where `fwhm` has three numbers.
Image model_psf(const config::Config& config, std::size_t item = 0);

}  // namespace maxent::psf
