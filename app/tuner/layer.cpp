#include "app/tuner/layer.hpp"

#include <limits>

#include "app/tuner/region.hpp"

namespace maxent::tuner {
namespace {

constexpr Extent block_size{1, 128, 128};
constexpr Index overview_side = 2048;
constexpr float nothing = std::numeric_limits<float>::quiet_NaN();

/// Calls visit(block's origin, the part of `box` in that block).
template <typename Visit>
void for_each_block(const Box& box, const Visit& visit) {
  if (volume(box.size) == 0) return;
  for (Index z = box.origin[0]; z < box.end(0); ++z) {
    for (Index y = box.origin[1] / block_size[1] * block_size[1]; y < box.end(1); y += block_size[1]) {
      for (Index x = box.origin[2] / block_size[2] * block_size[2]; x < box.end(2); x += block_size[2]) {
        visit(Extent{z, y, x}, intersection(box, {{z, y, x}, block_size}));
      }
    }
  }
}

}  // namespace

Image binned(const Source& source, const Box& box, Index bin) {
  if (bin == 1) return {source, box};
  visual::Projection projection({.box = box, .row_bin = bin, .column_bin = bin}, visual::Projection::Rule::mean);
  projection.take(source);
  return projection.image();
}

Layer::Layer(const Layer& other) : Source(other), Sink(other), extent_(other.extent_) {
  const std::shared_lock lock(other.mutex_);
  held_ = other.held_;
  blocks_ = other.blocks_;
  overview_view_ = other.overview_view_;
  overview_ = other.overview_;  // It is written by one solve only.
}

void Layer::read(const Box& box, float* pixels, const Pitch& pitch) const {
  const std::shared_lock lock(mutex_);
  for_each_block(box, [&](const Extent& origin, const Box& part) {
    float* to = pixels + offset(relative_to(part, box.origin).origin, pitch);
    if (const auto block = blocks_.find(origin); block != blocks_.end()) {
      block->second.read(relative_to(part, origin), to, pitch);
    } else {
      for (Index y = 0; y < part.size[1]; ++y) std::fill_n(to + y * pitch.y, part.size[2], nothing);
    }
  });
}

void Layer::write(const Box& box, const float* pixels, const Pitch& pitch) {
  const std::unique_lock lock(mutex_);
  if (overview_ && is_collecting_) overview_->write(box, pixels, pitch);
  for_each_block(intersection(box, held_), [&](const Extent& origin, const Box& part) {
    Image& block = blocks_.try_emplace(origin, block_size, nothing).first->second;
    block.write(relative_to(part, origin), pixels + offset(relative_to(part, box.origin).origin, pitch), pitch);
  });
}

void Layer::prepare(const Box& held, const Box& region) {
  const std::unique_lock lock(mutex_);
  held_ = held;
  std::erase_if(blocks_, [&](const auto& block) {
    return volume(intersection({block.first, block_size}, held).size) == 0;
  });
  is_collecting_ = is_wide(region);
  if (!is_collecting_) return;
  overview_view_ = visual::binned_view(region, false, overview_side);
  overview_ = std::make_shared<visual::Projection>(overview_view_, visual::Projection::Rule::mean);
}

Layer::Sample Layer::sample(const Box& box, Index bin) const {
  if (!is_wide(box)) return {binned(*this, box, bin), 1 / static_cast<double>(bin)};
  Image pixels({1, ceil_div(box.size[1], bin), ceil_div(box.size[2], bin)}, nothing);
  std::shared_lock lock(mutex_);
  if (!overview_ || overview_view_.box.origin[0] != box.origin[0]) return {std::move(pixels)};
  const Index further = std::max<Index>(1, bin / overview_view_.row_bin);
  const Index coarse = further * overview_view_.row_bin;
  Image overview = overview_->image();
  lock.unlock();
  if (further > 1) overview = binned(overview, {{}, overview.extent()}, further);
  for_each_pixel(pixels.extent(), [&](const Extent& at) {
    pixels(at) = overview(0, (box.origin[1] + at[1] * bin) / coarse, (box.origin[2] + at[2] * bin) / coarse);
  });
  return {std::move(pixels), 1 / static_cast<double>(coarse)};
}

Index Layer::held_pixels() const {
  const std::shared_lock lock(mutex_);
  return std::ssize(blocks_) * volume(block_size);
}

}  // namespace maxent::tuner
