#include "solver/engine/tiling.hpp"

#include <cmath>
#include <limits>

#include "solver/errors.hpp"

namespace maxent {
namespace {

/// Offsets within a tile are 32-bit, with room for both parts of a complex image.
constexpr Index largest_field = Index{1} << 29;

struct Division {
  Index side;   ///< of the field
  Index count;  ///< of tiles
  [[nodiscard]] double cover() const { return static_cast<double>(side * count); }
};

/// One axis of a request.
class Axis {
 public:
  Axis(const TilingRequest& request, int axis)
      : first_(request.region.origin[axis]),
        end_(request.region.end(axis)),
        halo_(request.footprint.halo[axis]),
        data_first_(std::max<Index>(0, first_ - halo_)),
        data_length_(std::min(request.frame[axis], end_ + halo_) - data_first_),
        margin_(2 * request.footprint.reach[axis] + request.footprint.gap[axis]),
        owned_(!request.footprint.divisible ? end_ - first_
               : request.owned              ? std::min((*request.owned)[axis], end_ - first_)
                                            : 0),
        exact_(request.footprint.exact) {}

  /// Fast transform sizes that are not needlessly long, by the pixels that they cover in all.
  [[nodiscard]] std::vector<Division> divisions(Index least_side) const {
    const Index whole = data_length_ + margin_;
    if (exact_ || (whole == 1 && least_side == 1)) return {{whole, 1}};
    std::vector<Division> all;
    for (const Index odd : {1, 3, 5, 7, 9, 15, 25, 27, 35, 45}) {
      for (Index side = odd * least_side; side < std::max<Index>(2 * whole, 65); side *= 2) {
        if (const Index count = tiles_at(side); count > 0) all.push_back({side, count});
      }
    }
    std::ranges::sort(all, {}, [](Division division) { return std::pair(division.cover(), division.side); });
    return all;
  }

  /// Without a size from the user, every tile gets the same amount of data.
  [[nodiscard]] std::vector<Index> cuts(Index count) const {
    std::vector<Index> cuts{first_};
    for (Index tile = 1; tile < count; ++tile) {
      cuts.push_back(owned_ > 0 ? first_ + tile * owned_
                                : data_first_ + halo_ + tile * (data_length_ - 2 * halo_) / count);
    }
    cuts.push_back(end_);
    return cuts;
  }

 private:
  /// 0 if the side is too short.
  [[nodiscard]] Index tiles_at(Index side) const {
    const Index window = side - margin_;
    if (owned_ > 0) return window >= std::min(data_length_, owned_ + 2 * halo_) ? ceil_div(end_ - first_, owned_) : 0;
    if (window >= data_length_) return 1;
    const Index stride = window - 2 * halo_;
    return 8 * stride >= side ? ceil_div(data_length_ - 2 * halo_, stride) : 0;
  }

  Index first_, end_, halo_, data_first_, data_length_, margin_, owned_;
  bool exact_;
};

struct Candidate {
  ArenaKind kind;
  Extent counts{};
  double time = std::numeric_limits<double>::infinity();
};

std::string in_megabytes(Index bytes) { return std::to_string(ceil_div(bytes, 1'000'000)) + " MB"; }

}  // namespace

Box Tiling::owned(const Extent& tile) const {
  Box box;
  for (int axis = 0; axis < 3; ++axis) {
    box.origin[axis] = cuts[axis][tile[axis]];
    box.size[axis] = cuts[axis][tile[axis] + 1] - box.origin[axis];
  }
  return box;
}

Tiling plan_tiling(const TilingRequest& request, const Backend& backend, Index budget) {
  const std::array axes{Axis(request, 0), Axis(request, 1), Axis(request, 2)};
  Candidate best;
  double unlimited_time = best.time;
  Index least_bytes = std::numeric_limits<Index>::max();

  const auto consider = [&](const Extent& field, const Extent& counts) {
    if (volume(field) > largest_field) return;
    const auto path = request.footprint.exact ? PathCost{Path::fourier, 1} : backend.best_path(field);
    if (!path) return;
    ArenaKind kind = request.kind;
    kind.field = field;
    kind.path = path->path;
    const Index tiles = volume(counts) * request.planes;
    const Crew crew = backend.crew(kind, tiles);
    // A tile iterates until its hardest spot is done, so larger ones take more iterations.
    const auto pixels = static_cast<double>(volume(field));
    const double time = static_cast<double>(volume(counts)) * std::pow(pixels, 1.05) * path->cost / crew.efficiency;
    unlimited_time = std::min(unlimited_time, time);
    if (time >= best.time) return;

    const Index bytes = backend.bytes(kind, {.transfers = kind.output_filter ? 2 : 1}, false);
    least_bytes = std::min(least_bytes, bytes);
    if (bytes > budget) return;
    // Workers that memory cannot hold share a tile instead, which is less efficient.
    const Index held = budget / bytes;
    const double idle = std::max(0.0, 1 - static_cast<double>(held) / crew.workers);
    if (time * (1 + 0.6 * idle) < best.time) best = {kind, counts, time * (1 + 0.6 * idle)};
  };

  const std::vector<Division> along_y = axes[1].divisions(1);
  const std::vector<Division> along_x = axes[2].divisions(row_alignment);
  for (const Division z : axes[0].divisions(1)) {
    for (const Division y : along_y) {
      for (const Division x : along_x) {
        if (z.cover() * y.cover() * x.cover() >= best.time) break;
        consider({z.side, y.side, x.side}, {z.count, y.count, x.count});
      }
    }
  }

  if (least_bytes == std::numeric_limits<Index>::max()) {
    throw InputError("one tile would have more than 2^29 pixels; choose a smaller tiles.size, tiles.halo or PSF");
  }
  if (std::isinf(best.time)) {
    throw InputError("memory_limit: the smallest possible tile needs " + in_megabytes(least_bytes) + ", but " +
                     backend.name() + " may use only " + in_megabytes(budget));
  }
  return {best.kind,
          {axes[0].cuts(best.counts[0]), axes[1].cuts(best.counts[1]), axes[2].cuts(best.counts[2])},
          best.time / unlimited_time};
}

void append_tasks(const TilingRequest& request, const Tiling& tiling, const TileTask& pattern,
                  std::vector<TileTask>& tasks) {
  const Footprint& footprint = request.footprint;
  for_each_pixel(tiling.counts(), [&](const Extent& tile) {
    TileTask task = pattern;
    task.owned = tiling.owned(tile);
    task.window = intersection(grown(task.owned, footprint.halo), {{}, request.frame});
    task.owned.size[0] *= request.kind.features.components;
    task.window.size[0] *= request.kind.features.components;
    const Box domain = grown(task.window, footprint.reach);
    task.corner = domain.origin;
    task.parameters.owned = Region::of(relative_to(task.owned, task.corner));
    task.parameters.measured = Region::of(relative_to(task.window, task.corner));
    task.parameters.domain = Region::of(relative_to(domain, task.corner));
    tasks.push_back(std::move(task));
  });
}

}  // namespace maxent
