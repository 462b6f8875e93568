// The curve between stored values and light. Blur is linear only in light.
#pragma once

#include <string>

#include "solver/raster.hpp"

namespace maxent::formats {

struct Encoding {
  enum class Curve { linear, srgb, gamma };
  Curve curve = Curve::linear;
  double gamma = 1;  ///< for Curve::gamma: light = stored ^ gamma

  /// "linear", "sRGB" or such as "gamma 2.2".
  [[nodiscard]] std::string name() const;
  bool operator==(const Encoding&) const = default;
};

/// Both scales run from 0 to `white`. The curves go on past white, and are odd about 0, so nothing is clipped.
float to_linear(float stored, const Encoding& encoding, double white);
float from_linear(float light, const Encoding& encoding, double white);

/// Gives light from a source of stored values. For a linear encoding it is the source itself.
SourcePointer linearised(SourcePointer stored, const Encoding& encoding, double white);
/// Takes light, and passes stored values on.
SinkPointer encoded(SinkPointer stored, const Encoding& encoding, double white);

}  // namespace maxent::formats
