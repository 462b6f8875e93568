// Pictures for people to look at: 8-bit colour, made from images by a stretch and a colour map.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "app/visual/stretch.hpp"
#include "solver/raster.hpp"

namespace maxent::visual {

using Colour = std::array<std::uint8_t, 3>;  ///< blue, green, red, as OpenCV has them

enum class ColourMap : std::uint8_t { grey, viridis, inferno, blue_red };

class Picture {
 public:
  Picture(int width, int height, Colour fill = {})
      : width_(width), height_(height), pixels_(static_cast<std::size_t>(width) * height, fill) {}

  [[nodiscard]] int width() const { return width_; }
  [[nodiscard]] int height() const { return height_; }
  [[nodiscard]] std::span<Colour> pixels() { return pixels_; }
  [[nodiscard]] std::span<const Colour> pixels() const { return pixels_; }

  /// Enlarging keeps pixels square and sharp; shrinking averages.
  [[nodiscard]] Picture resized(int width, int height) const;
  void flip_vertically();

  /// Positions count from the top left; what falls outside is left out.
  void paste(const Picture& other, int left, int top);
  void outline(int left, int top, int width, int height, Colour colour);
  /// One line, about 20 `size` pixels high, cut short at `width`. Letters beyond ASCII show as "?".
  void write(const std::string& text, int left, int baseline, int width, double size, Colour colour);

  /// The bytes of a file: `extension` is ".png" or ".jpg".
  [[nodiscard]] std::vector<std::uint8_t> encoded(const std::string& extension) const;

 private:
  int width_;
  int height_;
  std::vector<Colour> pixels_;
};

/// One plane through the colour map, or three as red, green and blue. NaN has a colour of its own.
Picture render(std::span<const Image> planes, const Stretch& stretch, ColourMap map = ColourMap::grey);

/// The same as a BMP file, which takes next to no time to encode or decode. One plane takes a byte a pixel, and NaN is
/// shown in the colour `no_value`.
std::vector<std::uint8_t> render_bitmap(std::span<const Image> planes, const Stretch& stretch, ColourMap map,
                                        Colour no_value);

}  // namespace maxent::visual
