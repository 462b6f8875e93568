// Keeps an arena full: a slot whose tile has finished takes the next from the queue.
#pragma once

#include "solver/engine/tile_batch.hpp"

namespace maxent {

template <class Executor>
class TileWorker final : public Worker {
 public:
  TileWorker(int where, const ArenaKind& kind, const ArenaSize& size,
             const typename TileBatch<Executor>::MakeMeasurement& make_measurement)
      : batch_(where, kind, size, make_measurement), tasks_(size.slots) {
    wave_.reserve(size.staged);
  }

  [[nodiscard]] Index allocated_bytes() const override { return batch_.executor().allocated_bytes(); }
  [[nodiscard]] TileBatch<Executor>& batch() { return batch_; }

  void drain(TileQueue& queue) override {
    batch_.clear();
    std::fill(tasks_.begin(), tasks_.end(), nullptr);
    int running = 0;
    while (true) {
      if (fill_empty_slots(queue)) running = batch_.compact();
      if (running == 0) return;
      batch_.iterate(running);
      running = batch_.compact();
      retire_finished(queue);
    }
  }

 private:
  /// Calls `flush` on waves of the slots that `wanted` picks, each small enough for the staging area.
  template <class Wanted, class Flush>
  bool in_waves(Wanted wanted, Flush flush) {
    bool any = false;
    wave_.clear();
    for (int slot = 0; slot < std::ssize(tasks_); ++slot) {
      if (wanted(slot)) wave_.push_back({slot, tasks_[slot]});
      if (std::ssize(wave_) == batch_.size().staged || (slot + 1 == std::ssize(tasks_) && !wave_.empty())) {
        flush();
        wave_.clear();
        any = true;
      }
    }
    return any;
  }

  bool fill_empty_slots(TileQueue& queue) {
    return in_waves([&](int slot) { return tasks_[slot] == nullptr && (tasks_[slot] = queue.take()) != nullptr; },
                    [&] { batch_.admit(wave_); });
  }

  void retire_finished(TileQueue& queue) {
    const auto is_finished = [&](int slot) {
      if (tasks_[slot] == nullptr) return false;
      queue.report(*tasks_[slot], batch_.status(slot), false);
      return batch_.status(slot).finished;
    };
    in_waves(is_finished, [&] {
      batch_.retire(wave_);
      for (const auto& [slot, task] : wave_) {
        tasks_[slot] = nullptr;
        queue.report(*task, batch_.status(slot), true);
      }
    });
  }

  TileBatch<Executor> batch_;
  std::vector<const TileTask*> tasks_;  ///< by slot
  std::vector<Occupant> wave_;
};

}  // namespace maxent
