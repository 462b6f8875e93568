// FITS images. CFITSIO finds HDUs and undoes tile compression; plain samples go straight to and from the file.
#pragma once

#include "app/formats/codec.hpp"

namespace maxent::formats {

OpenImage open_fits(const std::shared_ptr<File>& file, const std::string& part);
Notes write_fits(File& file, const Dataset& dataset);

/// Integers are signed, except for bytes. The other kinds have the top bit flipped, and this as their BZERO.
double fits_zero_of(SampleType type);

}  // namespace maxent::formats
