// A plane seen through a random share of its Fourier components, with noise of `sigma`.
#pragma once

#include "app/simulate/random.hpp"
#include "solver/raster.hpp"

namespace maxent::simulate {

/// The real and imaginary parts of centred samples, which are 0 where there is none.
std::pair<Image, Image> fourier_samples(const Image& truth, bool columns_only, double share, double sigma,
                                        Random& random);

/// The beam has a peak of 1, and twice the plane's size. `sigma` is the noise of the dirty image.
std::pair<Image, Image> dirty_image_and_beam(const Image& truth, double share, double sigma, Random& random);

}  // namespace maxent::simulate
