// One picture of a batch's results.
#pragma once

#include "app/batch/batch.hpp"
#include "app/batch/journal.hpp"
#include "app/visual/picture.hpp"

namespace maxent::batch {

/// It is drawn from the outputs on disk, so it covers earlier runs and other shards. Of a long batch it shows the items
/// that went wrong, and an even sample of the others.
visual::Picture contact_sheet(const Batch& batch, std::span<const Result> results);

}  // namespace maxent::batch
