// The part of a batch that one of several processes does.
#pragma once

#include <string_view>

#include "kernels/extent.hpp"

namespace maxent::batch {

/// Items are dealt out in turn, so that a series that grows harder is still shared evenly.
struct Shard {
  Index number = 0;  ///< from 0
  Index count = 1;

  [[nodiscard]] bool owns(Index item) const { return item % count == number; }
};

/// "I/N". Shard N is shard 0, so that users may count from 0 or from 1. Throws InputError.
Shard parse_shard(std::string_view text);

/// This task's place in a Slurm array or, outside one, the whole batch. Throws InputError for an uneven array.
Shard shard_from_environment();

}  // namespace maxent::batch
