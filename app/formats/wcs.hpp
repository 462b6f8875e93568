// What the World Coordinate System keys of a FITS header say about the pixel grid.
#pragma once

#include "app/formats/description.hpp"

namespace maxent::formats {

/// Sets `axes` and `pixel_size` from `fits` and `shape`.
void read_wcs(Description& description);

/// Adds linear coordinates for `axes` and `pixel_size`, unless the header has coordinates of its own.
void add_linear_wcs(const Description& description, FitsHeader& header);

/// Keeps each point of the field at its world position when a pixel becomes `factors` pixels (slowest axis first).
void refine_wcs(FitsHeader& header, const std::vector<Index>& factors);

}  // namespace maxent::formats
