#pragma once

#include "app/batch/batch.hpp"

namespace maxent::batch {

/// Throws InputError if two outputs are one file, or if an output is an input or would be one in the next run. It
/// looks at the items of every shard.
void check_clashes(const Batch& batch);

}  // namespace maxent::batch
