#include "app/visual/projection.hpp"

#include <cmath>
#include <limits>

#include "app/visual/strips.hpp"

namespace maxent::visual {

View binned_view(const Box& box, bool from_side, Index side) {
  View view{box, from_side};
  view.row_bin = ceil_div(box.size[view.row_axis()], side);
  view.column_bin = ceil_div(box.size[2], side);
  if (!from_side) view.row_bin = view.column_bin = std::max(view.row_bin, view.column_bin);
  return view;
}

Projection::Projection(const View& view, Rule rule)
    : view_(view),
      rule_(rule),
      extent_{1, ceil_div(view.box.size[view.row_axis()], view.row_bin), ceil_div(view.box.size[2], view.column_bin)},
      totals_(volume(extent_), rule == Rule::maximum ? -std::numeric_limits<double>::infinity() : 0),
      counts_(volume(extent_)) {}

void Projection::write(const Box& box, const float* pixels, const Pitch& pitch) {
  const Box common = intersection(box, view_.box);
  if (volume(common.size) == 0) return;
  pixels += offset(relative_to(common, box.origin).origin, pitch);
  const Box part = relative_to(common, view_.box.origin);
  const std::scoped_lock lock(mutex_);
  for (Index z = 0; z < part.size[0]; ++z) {
    for (Index y = 0; y < part.size[1]; ++y) {
      const Index row = (view_.from_side ? part.origin[0] + z : part.origin[1] + y) / view_.row_bin;
      const float* pixel = pixels + offset({z, y, 0}, pitch);
      for (Index x = part.origin[2], column = x / view_.column_bin; x < part.end(2); ++column) {
        const Index cell = row * extent_[2] + column;
        double total = totals_[cell];
        Index count = counts_[cell];
        for (const Index end = std::min(part.end(2), (column + 1) * view_.column_bin); x < end; ++x, ++pixel) {
          if (!std::isfinite(*pixel)) continue;
          total = rule_ == Rule::maximum ? std::max<double>(total, *pixel) : total + *pixel;
          ++count;
        }
        totals_[cell] = total;
        counts_[cell] = count;
      }
    }
  }
}

void Projection::take(const Source& source) {
  for_each_strip(source, view_.box, [&](const Box& strip, std::span<const float> pixels) {
    write(strip, pixels.data(), dense(strip.size));
    return true;
  });
}

Image Projection::image() const {
  const std::scoped_lock lock(mutex_);
  Image image(extent_, std::numeric_limits<float>::quiet_NaN());
  for (std::size_t cell = 0; cell < totals_.size(); ++cell) {
    if (counts_[cell] == 0) continue;
    const auto count = static_cast<double>(counts_[cell]);
    const double divisor = rule_ == Rule::maximum ? 1 : rule_ == Rule::mean ? count : std::sqrt(count);
    image.data()[cell] = static_cast<float>(totals_[cell] / divisor);
  }
  return image;
}

}  // namespace maxent::visual
