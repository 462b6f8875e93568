#include "app/visual/picture.hpp"

#include <cmath>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

namespace maxent::visual {
namespace {

constexpr int levels = 256;
constexpr Colour no_value{70, 110, 60};

/// The picture's own pixels, not a copy. OpenCV has no read-only matrix.
cv::Mat matrix(const Picture& picture) {
  return {picture.height(), picture.width(), CV_8UC3, const_cast<Colour*>(picture.pixels().data())};
}

cv::Scalar scalar(Colour colour) { return {1.0 * colour[0], 1.0 * colour[1], 1.0 * colour[2]}; }

std::uint8_t level(float brightness) { return cv::saturate_cast<std::uint8_t>(brightness * (levels - 1)); }

Picture palette(ColourMap map) {
  Picture colours(levels, 1);
  for (int n = 0; n < levels; ++n) colours.pixels()[n].fill(static_cast<std::uint8_t>(n));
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
  return colours;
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
  std::vector<std::uint8_t> bytes;
  if (!cv::imencode(extension, matrix(*this), bytes))
    throw std::runtime_error("cannot encode a picture as " + extension);
  return bytes;
}

Picture render(std::span<const Image> planes, const Stretch& stretch, ColourMap map) {
  const Extent extent = planes.front().extent();
  const Picture colours = palette(map);
  Picture picture(static_cast<int>(extent[2]), static_cast<int>(extent[1]), no_value);
  const std::span<Colour> pixels = picture.pixels();
  for (std::size_t n = 0; n < pixels.size(); ++n) {
    const auto shown = [&](std::size_t plane) { return level(stretch(planes[plane].data()[n])); };
    if (std::isnan(planes.front().data()[n])) continue;
    pixels[n] = planes.size() == 3 ? Colour{shown(2), shown(1), shown(0)} : colours.pixels()[shown(0)];
  }
  return picture;
}

}  // namespace maxent::visual
