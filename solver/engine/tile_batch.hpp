// Tiles in the slots of one arena, on one stream of one device: they enter, iterate together, and leave one by one.
#pragma once

#include <span>

#include "solver/engine/task.hpp"

namespace maxent {

struct Occupant {
  int slot;
  const TileTask* task;
};

/// Everything that a batch needs is allocated when it is made. One thread uses it at a time, starting with `clear`.
class TileBatch {
 public:
  /// Iterations between one look by the host and the next. A tile that finishes in between is passed over.
  static constexpr int interval = 8;

  virtual ~TileBatch() = default;

  [[nodiscard]] virtual const ArenaSize& size() const = 0;
  [[nodiscard]] virtual Index allocated_bytes() const = 0;
  /// Its pointers are in device memory.
  [[nodiscard]] virtual const Arena& arena() const = 0;
  /// As of the last `compact` or `retire`.
  [[nodiscard]] virtual const TileStatus& status(int slot) const = 0;

  /// Empties every slot.
  virtual void clear() = 0;
  /// Puts at most `size().staged` tiles into empty slots. They join the list at the next `compact`.
  virtual void admit(std::span<const Occupant> tiles) = 0;
  /// Brings the running slots to the front of the index list, and their statuses to the host. Returns their number.
  virtual int compact() = 0;
  /// One interval of iterations on the first `count` tiles of the list.
  virtual void iterate(int count) = 0;
  /// Delivers the results of at most `size().staged` finished tiles, and empties their slots.
  virtual void retire(std::span<const Occupant> tiles) = 0;

  /// Half an iteration: takes the coming step, and finds the gradient there.
  virtual void evaluate(int count) = 0;
  /// The measurement or its adjoint alone, from one layer to another.
  virtual void apply(int count, Layer from, Layer to, bool adjoint) = 0;
  /// In the stream's order, between any two kinds of memory. `compact` waits for it.
  virtual void copy(void* to, const void* from, Index bytes) = 0;
};

/// Solves tasks until the queue has none. A slot whose tile has finished takes the next, so the arena stays full.
void drain(TileBatch& batch, TileQueue& queue);

}  // namespace maxent
