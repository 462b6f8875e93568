// Which items are finished: those whose record still fits their settings, inputs and outputs.
#pragma once

#include "app/batch/batch.hpp"
#include "app/batch/journal.hpp"

namespace maxent::batch {

Path state_folder(const Batch& batch);

/// Of all that decides a variant's results, apart from each item's own files. The device does not.
Hash settings_hash(const Batch& batch, Index variant);

/// Threads may use it at once, for different items.
class Ledger {
 public:
  /// The batch's settings must be final.
  Ledger(const Batch& batch, Journal& journal);

  /// How far to look when a file's stamp has changed.
  enum class Depth : std::uint8_t {
    stamps,    ///< no further
    contents,  ///< at its bytes
    renew      ///< at its bytes; if they are the same, the new stamp is recorded
  };
  /// Pending, unless the item has a record that still holds.
  [[nodiscard]] Result examine(Index item, Depth depth);

  /// Once the outputs have their names. `inputs` was taken before they were read.
  void record(Index item, const Mark& inputs, Result result);
  /// What the latest record says, whether or not it holds.
  [[nodiscard]] Result recorded(Index item) const;

 private:
  [[nodiscard]] Hash identity(Index item) const;

  const Batch& batch_;
  Journal& journal_;
  std::vector<Hash> settings_;
};

}  // namespace maxent::batch
