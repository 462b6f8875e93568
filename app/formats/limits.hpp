// The limits on what a file may claim. They are checked before anything of that size is allocated.
#pragma once

#include "app/formats/description.hpp"

namespace maxent::formats {

inline constexpr std::size_t max_axes = 8;
inline constexpr Index max_side = (Index{1} << 31) - 1;
inline constexpr Index max_pixels = Index{1} << 40;
inline constexpr Index max_planes = Index{1} << 22;          ///< of a TIFF
inline constexpr Index max_header_bytes = Index{1} << 27;    ///< of any one piece of metadata
inline constexpr Index max_picture_pixels = Index{1} << 30;  ///< of PNG, JPEG and the like, which cannot stream
inline constexpr Index max_expansion = Index{1} << 16;       ///< pixel bytes to a byte of a compressed file

/// Returns the number of pixels, or throws InputError for a shape that is empty or past the limits.
Index check_shape(const Shape& shape);

/// Throws InputError unless `bytes` from `offset` on lie within a file of `file_size`.
void check_within_file(Index offset, Index bytes, Index file_size);

/// Throws InputError if no real compression gives so many bytes from so few.
void check_expansion(Index bytes, Index compressed_bytes, Index ratio = max_expansion);

}  // namespace maxent::formats
