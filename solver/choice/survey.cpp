#include "solver/choice/survey.hpp"

#include <cmath>
#include <limits>
#include <numbers>

#include "solver/errors.hpp"
#include "solver/parallel.hpp"

namespace maxent {
namespace {

constexpr float infinity = std::numeric_limits<float>::infinity();
constexpr float not_measured = std::numeric_limits<float>::quiet_NaN();

/// The slices of all planes, cut into blocks of at most `height` x `width`.
class BlockGrid {
 public:
  BlockGrid(std::span<const Plane> planes, Index height, Index width)
      : frame_(planes.front().data->extent()),
        side_{1, height, width},
        counts_{frame_[0], ceil_div(frame_[1], height), ceil_div(frame_[2], width)},
        size_(volume(counts_) * std::ssize(planes)) {}

  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] Block operator[](Index index) const {
    const Extent at = position_of(index % volume(counts_), counts_);
    return {index / volume(counts_), intersection({{at[0], at[1] * side_[1], at[2] * side_[2]}, side_}, {{}, frame_})};
  }

 private:
  Extent frame_, side_, counts_;
  Index size_;
};

Image read_map(const Map& map, const Box& box) {
  return map.pixels ? Image(*map.pixels, box) : Image(box.size, static_cast<float>(map.value));
}

void measure(const Image& strip, Index first_x, BlockStatistics& block) {
  float least = infinity;
  float most = -infinity;
  double squares = 0;
  const Index width = block.box.size[2];
  const Index pitch = strip.extent()[2];
  for (Index y = 0; y < block.box.size[1]; ++y) {
    const float* row = strip.data() + y * pitch + first_x;
    const float* above = y > 0 ? row - pitch : row;
    // Every comparison with NaN fails. Squares are summed in double, since the data may have any scale.
#pragma omp simd reduction(min : least) reduction(max : most) reduction(+ : squares)
    for (Index x = 0; x < width; ++x) {
      const float value = row[x];
      const float difference = std::abs(value - above[x]);
      const double size = difference < infinity ? difference : 0.F;
      least = value < least ? value : least;
      most = value > most ? value : most;
      squares += size * size;
    }
  }
  block.least = least;
  block.most = most;
  block.roughness = static_cast<float>(std::sqrt(squares));
}

struct Piece {
  Image data;
  std::vector<float> exposures, backgrounds, sigmas, lights;  ///< a few pixels of each
  double light_sum = 0, absolute_sum = 0, count = 0;
  double darkest = infinity, brightest = -infinity;
};

Piece read_piece(const Plane& plane, const Box& box) {
  Piece piece{read_measured(plane, box)};
  const Image background = read_map(plane.background, box);
  const Image exposure = read_map(plane.exposure, box);
  const Image noise = plane.noise_map ? Image(*plane.noise_map, box) : Image();
  for_each_pixel({1, ceil_div(box.size[1], 4), ceil_div(box.size[2], 4)}, [&](const Extent& cell) {
    const Box part = intersection({{0, 4 * cell[1], 4 * cell[2]}, {1, 4, 4}}, {{}, box.size});
    double light = 0;
    double weight = 0;
    int count = 0;
    for_each_pixel(part.size, [&](const Extent& inside) {
      const Extent at{0, part.origin[1] + inside[1], part.origin[2] + inside[2]};
      if (std::isnan(piece.data(at))) return;
      light += piece.data(at) - background(at);
      weight += exposure(at);
      if (count++ > 0 || (!piece.exposures.empty() && (cell[1] + 3 * cell[2]) % 8 != 0)) return;
      piece.exposures.push_back(exposure(at));
      piece.backgrounds.push_back(background(at));
      piece.lights.push_back((piece.data(at) - background(at)) / exposure(at));
      if (!noise.empty()) piece.sigmas.push_back(sigma_from(noise(at), plane.noise_map_kind));
    });
    if (count == 0) return;
    piece.light_sum += light;
    piece.absolute_sum += std::abs(light);
    piece.count += weight;
    if (count < 8 && count < volume(part.size)) return;
    piece.darkest = std::min(piece.darkest, light / weight);
    piece.brightest = std::max(piece.brightest, light / weight);
  });
  return piece;
}

std::vector<Piece> read_pieces(std::span<const Plane> planes, std::span<const Block> blocks) {
  std::vector<Piece> pieces(blocks.size());
  in_parallel(
      std::ssize(blocks),
      [&](Index index) { pieces[index] = read_piece(planes[blocks[index].plane], blocks[index].box); }, 48);
  return pieces;
}

/// One block from each of `count` equal runs, at a place in the run that does not line up with the rows.
std::vector<Block> spread_over(const BlockGrid& grid, Index count) {
  std::vector<Block> blocks;
  count = std::min(count, grid.size());
  for (Index run = 0; run < count; ++run) {
    const Index first = run * grid.size() / count;
    const Index end = (run + 1) * grid.size() / count;
    const auto length = static_cast<double>(end - first);
    blocks.push_back(
        grid[first + static_cast<Index>(length * std::fmod(static_cast<double>(run) * std::numbers::phi, 1))]);
  }
  return blocks;
}

/// The `count` measured blocks with the least key.
template <class Key>
std::vector<Block> first_by(std::span<const BlockStatistics> blocks, Index count, Key key) {
  std::vector<const BlockStatistics*> measured;
  for (const BlockStatistics& block : blocks) {
    if (block.least <= block.most) measured.push_back(&block);
  }
  const auto end = measured.begin() + std::min(count, std::ssize(measured));
  std::ranges::partial_sort(measured, end, {},
                            [&](const BlockStatistics* block) { return std::pair(key(*block), block); });
  std::vector<Block> first;
  for (const BlockStatistics* block : std::span(measured.begin(), end)) first.push_back({block->plane, block->box});
  return first;
}

Typical typical_of(const std::vector<Piece>& pieces) {
  const auto median = [&](std::vector<float> Piece::*values) {
    std::vector<float> all;
    for (const Piece& piece : pieces) all.insert(all.end(), (piece.*values).begin(), (piece.*values).end());
    return all.empty() ? 0 : quantile(all, 0.5);
  };
  Typical typical{median(&Piece::exposures), median(&Piece::backgrounds), median(&Piece::sigmas), 0, 0,
                  median(&Piece::lights)};
  double count = 0;
  double lights = 0;
  for (const Piece& piece : pieces) {
    for (const float light : piece.lights) typical.contrast += std::abs(light - typical.median_light);
    lights += static_cast<double>(piece.lights.size());
    typical.mean_light += piece.light_sum;
    typical.mean_absolute_light += piece.absolute_sum;
    count += piece.count;
  }
  typical.contrast /= lights;
  typical.mean_light /= count;
  typical.mean_absolute_light /= count;
  return typical;
}

}  // namespace

Image read_measured(const Plane& plane, const Box& box) {
  Image data(*plane.data, box);
  const auto keep_where = [&](const Image& map, auto usable) {
    float* values = data.data();
    const float* tested = map.data();
    for (Index index = 0, size = volume(box.size); index < size; ++index) {
      values[index] = usable(tested[index]) ? values[index] : not_measured;
    }
  };
  const auto finite = [](float value) { return std::abs(value) < infinity; };
  const auto positive = [](float value) { return value > 0 && value < infinity; };
  keep_where(data, finite);
  if (plane.mask) keep_where({*plane.mask, box}, [](float value) { return std::abs(value) > 0; });
  if (plane.noise_map) keep_where({*plane.noise_map, box}, positive);
  if (plane.exposure.pixels) keep_where({*plane.exposure.pixels, box}, positive);
  if (plane.background.pixels) keep_where({*plane.background.pixels, box}, finite);
  return data;
}

float sigma_from(float map_value, NoiseMapKind kind) {
  if (kind == NoiseMapKind::sigma) return map_value;
  return kind == NoiseMapKind::variance ? std::sqrt(map_value) : 1 / std::sqrt(map_value);
}

double quantile(std::span<float> values, double share) {
  const auto at = values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), at, values.end());
  return *at;
}

std::vector<BlockStatistics> scan(std::span<const Plane> planes) {
  constexpr Index side = 64;
  constexpr Index blocks_a_strip = 6;
  const BlockGrid strips(planes, side, side * blocks_a_strip);
  std::vector<BlockStatistics> blocks(strips.size() * blocks_a_strip);
  in_parallel(
      strips.size(),
      [&](Index index) {
        const Block strip = strips[index];
        const Image data = read_measured(planes[strip.plane], strip.box);
        for (Index x = 0; x < strip.box.size[2]; x += side) {
          BlockStatistics& block = blocks[index * blocks_a_strip + x / side];
          block.plane = strip.plane;
          block.box = strip.box;
          block.box.origin[2] += x;
          block.box.size[2] = std::min(side, strip.box.size[2] - x);
          measure(data, x, block);
        }
      },
      16);
  std::erase_if(blocks, [](const BlockStatistics& block) { return volume(block.box.size) == 0; });
  return blocks;
}

double find_saturation(std::span<const Plane> planes, std::span<const BlockStatistics> blocks) {
  float least = infinity;
  float most = -infinity;
  for (const BlockStatistics& block : blocks) {
    least = std::min(least, block.least);
    most = std::max(most, block.most);
  }
  // With few levels, as in sparse counts or a mask, the top one is often shared.
  if (!(most > least) || (most == std::round(most) && least == std::round(least) && most - least < 32)) return infinity;

  const float nearly = most - std::max(0.02F * (most - least), most == std::round(most) && most > 32 ? 1.F : 0.F);
  Index at_top = 0;
  Index just_below = 0;
  for (const Block& block : first_by(blocks, 16, [](const BlockStatistics& one) { return -one.most; })) {
    const Image data = read_measured(planes[block.plane], block.box);
    at_top += std::ranges::count(data.pixels(), most);
    just_below += std::ranges::count_if(data.pixels(), [&](float value) { return value >= nearly && value < most; });
  }
  return at_top >= 3 && at_top > 2 * just_below ? most : infinity;
}

Survey survey(std::span<const Plane> planes, std::span<const BlockStatistics> blocks) {
  constexpr Index even_count = 256;
  constexpr Index extreme_count = 8;
  const BlockGrid grid(planes, 32, planes.front().data->extent()[1] < 8 ? 512 : 32);
  const auto is_empty = [](const std::vector<Piece>& pieces) {
    return std::ranges::all_of(pieces, [](const Piece& piece) { return piece.count == 0; });
  };
  std::vector<Piece> pieces = read_pieces(planes, spread_over(grid, even_count));
  if (is_empty(pieces)) {
    pieces = read_pieces(planes, first_by(scan(planes), even_count, [](const BlockStatistics&) { return 0; }));
    if (is_empty(pieces))
      throw InputError("input: no pixel is measured: each is NaN, infinite, masked or of no weight");
  }
  Survey found{typical_of(pieces)};

  if (grid.size() > even_count) {
    const auto add = [&](const std::vector<Block>& extremes) {
      std::ranges::move(read_pieces(planes, extremes), std::back_inserter(pieces));
    };
    add(first_by(blocks, extreme_count, [](const BlockStatistics& block) { return -block.most; }));
    add(first_by(blocks, extreme_count, [](const BlockStatistics& block) { return block.least; }));
  }
  found.darkest_light = found.brightest_light = found.typical.median_light;
  for (Piece& piece : pieces) {
    found.darkest_light = std::min(found.darkest_light, piece.darkest);
    found.brightest_light = std::max(found.brightest_light, piece.brightest);
    found.pieces.push_back(std::move(piece.data));
  }
  return found;
}

}  // namespace maxent
