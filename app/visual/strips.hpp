#pragma once

#include "solver/raster.hpp"

namespace maxent::visual {

/// Reads a box a few rows at a time, in little memory, while `visit(strip, pixels)` returns true.
template <typename Visit>
void for_each_strip(const Source& source, const Box& box, const Visit& visit) {
  constexpr Index strip_pixels = 1 << 16;
  Image buffer({1, std::min(ceil_div(strip_pixels, box.size[2]), box.size[1]), box.size[2]});
  for (Index z = box.origin[0]; z < box.end(0); ++z) {
    for (Index y = box.origin[1]; y < box.end(1); y += buffer.extent()[1]) {
      const Box strip = intersection(box, {{z, y, box.origin[2]}, buffer.extent()});
      source.read(strip, buffer.data(), dense(strip.size));
      if (!visit(strip, buffer.pixels().first(volume(strip.size)))) return;
    }
  }
}

}  // namespace maxent::visual
