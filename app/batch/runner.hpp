// A batch from start to end: what is left to do, doing it, and the summary.
#pragma once

#include <functional>

#include "app/batch/batch.hpp"
#include "app/batch/shard.hpp"

namespace maxent::batch {

/// Counts of this shard's items.
struct Tally {
  Index items = 0;
  Index skipped = 0;  ///< finished by an earlier run
  Index written = 0;
  Index failed = 0;
  Index not_converged = 0;  ///< among the skipped and the written

  [[nodiscard]] Index left() const { return items - skipped - written - failed; }
};

struct Events {
  /// A heading of one word, such as "Failed", and a line. One call at a time, as with `progress`.
  std::function<void(std::string_view heading, const std::string& text)> say;
  std::function<void(const Tally&)> progress;
  /// Polled from any thread. After true, the items in hand are dropped and the summary is written.
  std::function<bool()> cancelled;
};

/// `job` follows `batch_schema`. Throws InputError for a fault of the job as a whole, before any work; other exceptions
/// mean that no device or disk was left to go on with. A dry run says what is left to do, and writes nothing.
Tally run_batch(const config::Config& job, const Path& job_path, const Shard& shard, bool is_dry_run,
                const Events& events);

}  // namespace maxent::batch
