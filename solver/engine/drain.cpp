#include "solver/engine/tile_batch.hpp"

namespace maxent {

void drain(TileBatch& batch, TileQueue& queue) {
  const int slots = batch.size().slots;
  std::vector<const TileTask*> tasks(slots);
  std::vector<Occupant> wave;
  wave.reserve(batch.size().staged);

  // Calls `flush` on at most `most` waves of the slots that `wanted` picks, each small enough for the staging area.
  const auto in_waves = [&](auto wanted, auto flush, int most) {
    for (int slot = 0; slot < slots && most > 0; ++slot) {
      if (wanted(slot)) wave.push_back({slot, tasks[slot]});
      if (std::ssize(wave) == batch.size().staged || (slot + 1 == slots && !wave.empty())) {
        flush();
        wave.clear();
        --most;
      }
    }
  };
  const auto takes_a_task = [&](int slot) { return tasks[slot] == nullptr && (tasks[slot] = queue.take()) != nullptr; };
  const auto has_finished = [&](int slot) {
    if (tasks[slot] == nullptr) return false;
    queue.report(*tasks[slot], batch.status(slot), false);
    return batch.status(slot).finished;
  };
  const auto retire = [&] {
    batch.retire(wave);
    for (const auto& [slot, task] : wave) {
      tasks[slot] = nullptr;
      queue.report(*task, batch.status(slot), true);
    }
  };

  batch.clear();
  // Tiles are staged while the others iterate. The arena fills over the first few rounds, so that the device starts
  // at once, and the tiles do not all have to leave at the same moment either.
  int running = 0;
  for (int waves = 1;; waves = std::min(2 * waves, slots)) {
    if (running > 0) batch.iterate(running);
    in_waves(
        takes_a_task, [&] { batch.admit(wave); }, waves);
    if (std::ranges::count(tasks, nullptr) == slots) return;
    running = batch.compact();
    in_waves(has_finished, retire, slots);
  }
}

}  // namespace maxent
