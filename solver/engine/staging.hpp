// The host's side of a tile's way in and out: between a plane's sources and sinks and the staging area.
#pragma once

#include "solver/engine/task.hpp"

namespace maxent {

/// Reads the tile's data and maps into `staging`, in the order of `Input`.
void stage_inputs(const TileTask& task, const ArenaKind& kind, float* staging);

/// Writes the owned part of the staged image and residual to the plane's sinks.
void deliver_outputs(const TileTask& task, const ArenaKind& kind, const float* staging);

/// Floats in the staging area.
Index staging_size(const ArenaKind& kind, const ArenaSize& size);

/// Bytes of the arrays that a TileBatch holds beside its measurement and its executor.
Index arena_bytes(const ArenaKind& kind, const ArenaSize& size);

}  // namespace maxent
