#include "solver/raster.hpp"

#include <algorithm>

namespace maxent {

void copy_box(const Extent& size, const float* from, const Pitch& from_pitch, float* to, const Pitch& to_pitch) {
  for (Index z = 0; z < size[0]; ++z) {
    for (Index y = 0; y < size[1]; ++y) {
      std::copy_n(from + offset({z, y, 0}, from_pitch), size[2], to + offset({z, y, 0}, to_pitch));
    }
  }
}

void Image::read(const Box& box, float* pixels, const Pitch& pitch) const {
  copy_box(box.size, data() + offset(box.origin, dense(extent_)), dense(extent_), pixels, pitch);
}

void Image::write(const Box& box, const float* pixels, const Pitch& pitch) {
  copy_box(box.size, pixels, pitch, data() + offset(box.origin, dense(extent_)), dense(extent_));
}

}  // namespace maxent
