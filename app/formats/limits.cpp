#include "app/formats/limits.hpp"

#include "app/formats/refusal.hpp"

namespace maxent::formats {

Index check_shape(const Shape& shape) {
  if (shape.empty()) refuse("it holds a single number, not an image");
  if (shape.size() > max_axes) refuse("it has {} axes, and the limit is {}", shape.size(), max_axes);
  Index pixels = 1;
  for (const Index side : shape) {
    if (side < 1) refuse("its shape {} has no pixels", to_string(shape));
    if (side > max_side || side > max_pixels / pixels) {
      refuse("its shape {} is past the limit of {} along an axis or {} pixels in all", to_string(shape), max_side,
             max_pixels);
    }
    pixels *= side;
  }
  return pixels;
}

void check_within_file(Index offset, Index bytes, Index file_size) {
  if (offset < 0 || bytes < 0 || offset > file_size || bytes > file_size - offset) {
    refuse("the file is truncated: its header promises {} bytes from byte {} on, and it ends at byte {}", bytes, offset,
           file_size);
  }
}

void check_expansion(Index bytes, Index compressed_bytes, Index ratio) {
  constexpr Index always_allowed = Index{64} << 20;
  if (bytes > always_allowed && bytes / ratio > compressed_bytes) {
    refuse("the file is damaged: its header promises {} bytes of pixels from only {} compressed bytes", bytes,
           compressed_bytes);
  }
}

}  // namespace maxent::formats
