#include "app/visual/picture.hpp"

#include <cmath>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

namespace maxent::visual {
namespace {

/// A byte holds one of these levels of brightness, or else this number itself for NaN.
constexpr int levels = 255;

/// The picture's own pixels, not a copy. OpenCV has no read-only matrix.
cv::Mat matrix(const Picture& picture) {
  return {picture.height(), picture.width(), CV_8UC3, const_cast<Colour*>(picture.pixels().data())};
}

cv::Scalar scalar(Colour colour) { return {1.0 * colour[0], 1.0 * colour[1], 1.0 * colour[2]}; }

/// The curve is tabulated, since asinh at every pixel would take longer than a solve on a GPU.
cv::Mat levels_of(const Image& plane, const Stretch& stretch) {
  constexpr int steps = 1 << 15;
  const double step = (stretch.high - stretch.low) / steps;
  std::vector<std::uint8_t> table(steps + 2, levels);
  for (int n = 0; n <= steps; ++n) {
    table[n] = cv::saturate_cast<std::uint8_t>(stretch(static_cast<float>(stretch.low + n * step)) * (levels - 1));
  }
  cv::Mat result(static_cast<int>(plane.extent()[1]), static_cast<int>(plane.extent()[2]), CV_8UC1);
  std::ranges::transform(plane.pixels(), result.data, [&, scale = 1 / step](float value) {
    const double place = std::clamp<double>((value - stretch.low) * scale + 0.5, 0, steps);
    return table[std::isnan(place) ? steps + 1 : static_cast<int>(place)];
  });
  return result;
}

std::vector<std::uint8_t> encode(const cv::Mat& pixels, const std::string& extension) {
  std::vector<std::uint8_t> bytes;
  if (!cv::imencode(extension, pixels, bytes)) throw std::runtime_error("cannot encode a picture as " + extension);
  return bytes;
}

Picture palette(ColourMap map, Colour no_value) {
  Picture colours(levels + 1, 1);
  for (int n = 0; n < levels; ++n) colours.pixels()[n].fill(cv::saturate_cast<std::uint8_t>(255.0 * n / (levels - 1)));
  cv::Mat table = matrix(colours);
  if (map == ColourMap::blue_red) {
    // OpenCV has no diverging map with a neutral middle.
    constexpr std::array<Colour, 3> stops{{{150, 70, 20}, {245, 245, 245}, {30, 20, 170}}};
    for (int n = 0; n < levels; ++n) {
      const float away = std::abs(2 * static_cast<float>(n) / (levels - 1) - 1);
      const Colour& end = n < levels / 2 ? stops[0] : stops[2];
      for (int c = 0; c < 3; ++c) {
        colours.pixels()[n][c] = cv::saturate_cast<std::uint8_t>(std::lerp(stops[1][c], end[c], away));
      }
    }
  } else if (map != ColourMap::grey) {
    cv::applyColorMap(table.clone(), table, map == ColourMap::viridis ? cv::COLORMAP_VIRIDIS : cv::COLORMAP_INFERNO);
  }
  colours.pixels()[levels] = no_value;
  return colours;
}

Picture coloured(std::span<const Image> planes, const Stretch& stretch, ColourMap map, Colour no_value) {
  const bool is_rgb = planes.size() == 3;
  const Picture colours = palette(is_rgb ? ColourMap::grey : map, no_value);
  std::vector<cv::Mat> channels(3, levels_of(planes.front(), stretch));
  if (is_rgb) channels = {levels_of(planes[2], stretch), levels_of(planes[1], stretch), channels.front()};
  Picture picture(channels.front().cols, channels.front().rows);
  cv::Mat all = matrix(picture);
  cv::merge(channels, all);
  cv::LUT(all, matrix(colours), all);
  return picture;
}

}  // namespace

Picture Picture::resized(int width, int height) const {
  Picture result(width, height);
  cv::Mat target = matrix(result);
  cv::resize(matrix(*this), target, target.size(), 0, 0, width < width_ ? cv::INTER_AREA : cv::INTER_NEAREST_EXACT);
  return result;
}

void Picture::flip_vertically() {
  cv::Mat all = matrix(*this);
  cv::flip(all, all, 0);
}

void Picture::paste(const Picture& other, int left, int top) {
  const cv::Rect place = cv::Rect(left, top, other.width(), other.height()) & cv::Rect(0, 0, width_, height_);
  if (!place.empty()) matrix(other)(place - cv::Point(left, top)).copyTo(matrix(*this)(place));
}

void Picture::outline(int left, int top, int width, int height, Colour colour) {
  cv::Mat all = matrix(*this);
  cv::rectangle(all, cv::Rect(left, top, width, height), scalar(colour));
}

void Picture::write(const std::string& text, int left, int baseline, int width, double size, Colour colour) {
  cv::Mat column = matrix(*this).colRange(std::clamp(left, 0, width_), std::clamp(left + width, 0, width_));
  if (column.empty()) return;
  cv::putText(column, text, {0, baseline}, cv::FONT_HERSHEY_SIMPLEX, size, scalar(colour), 1, cv::LINE_AA);
}

std::vector<std::uint8_t> Picture::encoded(const std::string& extension) const {
  return encode(matrix(*this), extension);
}

Picture render(std::span<const Image> planes, const Stretch& stretch, ColourMap map) {
  constexpr Colour dark_green{70, 110, 60};
  return coloured(planes, stretch, map, dark_green);
}

std::vector<std::uint8_t> render_bitmap(std::span<const Image> planes, const Stretch& stretch, ColourMap map,
                                        Colour no_value) {
  if (planes.size() == 3) return coloured(planes, stretch, map, no_value).encoded(".bmp");
  // OpenCV gives an 8-bit BMP a grey palette: after the headers, blue, green, red and a spare byte for each level.
  constexpr int header_bytes = 54;
  std::vector<std::uint8_t> bytes = encode(levels_of(planes.front(), stretch), ".bmp");
  const Picture colours = palette(map, no_value);
  for (int n = 0; n <= levels; ++n) std::ranges::copy(colours.pixels()[n], &bytes.at(header_bytes + 4 * n));
  return bytes;
}

}  // namespace maxent::visual
