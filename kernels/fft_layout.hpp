// Where a batch of transforms lies in memory, stated in full so that a plan can run on any part of a larger array.
#pragma once

#include <vector>

#include "kernels/step.hpp"

namespace maxent {

struct FftLayout {
  enum class Kind { real, complex };

  Kind kind = Kind::real;  ///< real: R2C and C2R, out of place. complex: C2C, in place
  Extent size{};
  Index pitch = 0;              ///< elements from one row of the image to the next
  Index image_distance = 0;     ///< elements from one image to the next
  Index spectrum_distance = 0;  ///< complex elements from one spectrum to the next

  /// Images laid out as `grid`, one after another.
  static FftLayout of(Kind kind, const Grid& grid) {
    FftLayout layout{kind, grid.extent(), grid.pitch, grid.size(), 0};
    layout.spectrum_distance = round_up(layout.spectrum_size(), 2);
    return layout;
  }

  [[nodiscard]] Index spectrum_pitch() const { return kind == Kind::real ? size[2] / 2 + 1 : pitch; }
  [[nodiscard]] Index spectrum_size() const { return size[0] * size[1] * spectrum_pitch(); }

  /// The axes from the first that is longer than 1, with `last` in place of the size along x.
  [[nodiscard]] std::vector<long long> axes(Index last) const {
    const std::array<long long, 3> sides{size[0], size[1], last};
    return {sides.begin() + (size[0] > 1 ? 0 : size[1] > 1 ? 1 : 2), sides.end()};
  }
};

}  // namespace maxent
