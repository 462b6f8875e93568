// Cuts a frame into tiles, at the size that the device will finish soonest.
#pragma once

#include <vector>

#include "solver/engine/backend.hpp"

namespace maxent {

/// The room that a measurement needs around a tile's own pixels.
struct Footprint {
  Extent halo{};   ///< extra data on each side
  Extent reach{};  ///< unknowns beyond the data on each side
  Extent gap{};    ///< empty pixels after the unknowns, so that nothing wraps around
  bool divisible = true;
  bool exact = false;  ///< the field is the frame itself, whatever its size

  bool operator==(const Footprint&) const = default;
};

struct TilingRequest {
  Extent frame{};
  Box region;  ///< the part of the frame to cover
  Footprint footprint;
  std::optional<Extent> owned;  ///< the user's tile size
  ArenaKind kind;               ///< all but its field and path
  Index planes = 1;             ///< how many such frames are solved together

  bool operator==(const TilingRequest&) const = default;
};

struct Tiling {
  ArenaKind kind;
  std::array<std::vector<Index>, 3> cuts;  ///< along each axis, where each owned part starts, and where the last ends
  double slowdown = 1;                     ///< against the best tiling with no limit on memory

  [[nodiscard]] Extent counts() const {
    return {std::ssize(cuts[0]) - 1, std::ssize(cuts[1]) - 1, std::ssize(cuts[2]) - 1};
  }
  [[nodiscard]] Box owned(const Extent& tile) const;
};

/// Throws InputError if no tile fits in `budget` bytes.
Tiling plan_tiling(const TilingRequest& request, const Backend& backend, Index budget);

/// Appends a copy of `pattern` for each tile, with its boxes filled in.
void append_tasks(const TilingRequest& request, const Tiling& tiling, const TileTask& pattern,
                  std::vector<TileTask>& tasks);

}  // namespace maxent
