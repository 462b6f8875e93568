// One automatic choice for all the files of a series. It is made on a sample of them and kept in the state folder, so
// that reruns, other shards and frames that are added later all use the same.
#pragma once

#include "app/batch/batch.hpp"
#include "app/run/files.hpp"
#include "solver/solver.hpp"

namespace maxent::batch {

/// Fixes the variant's settings as they were chosen earlier, if the sample is still in the batch and unchanged.
bool apply_stored_choice(Batch& batch, Index variant);

/// Chooses, and stores the choice unless another shard was quicker. Stores nothing if no input can be used.
void store_choice(const Batch& batch, Index variant, run::Files& common, Solver& solver, const Observer& observer);

}  // namespace maxent::batch
