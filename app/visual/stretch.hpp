// From pixel values to brightness on a screen.
#pragma once

#include <cstdint>
#include <span>

namespace maxent::visual {

enum class Curve : std::uint8_t { linear, asinh, log, srgb };

struct Stretch {
  Curve curve = Curve::linear;
  double low = 0;   ///< shown black
  double high = 1;  ///< shown white
  double knee = 1;  ///< asinh and log are nearly linear up to this far above `low`

  /// From 0 to 1; NaN stays NaN.
  [[nodiscard]] float operator()(float value) const;
};

/// Limits from the percentiles of the finite values.
Stretch fitted_stretch(std::span<const float> values, Curve curve);

/// The same, with asinh for bright sources on a dark field and linear for other scenes.
Stretch fitted_stretch(std::span<const float> values);

}  // namespace maxent::visual
