// Owns the devices and their workers, and runs tasks on all of them from one queue.
#pragma once

#include <functional>
#include <future>
#include <list>
#include <span>
#include <utility>

#include "solver/engine/backend.hpp"

namespace maxent {

class Scheduler {
 public:
  /// Hears of task `index`, one call at a time. It may throw, to stop the run.
  using Listener = std::function<void(Index index, const TileStatus& status, bool delivered)>;
  using Backends = std::vector<std::unique_ptr<Backend>>;

  /// What one device would allocate.
  struct Allocation {
    int workers = 1;
    int threads_each = 1;
    ArenaSize size;
    Index bytes = 0;  ///< over all workers
  };

  /// `start` runs in the background, and gives at least one back end.
  Scheduler(std::function<Backends()> start, std::optional<Index> memory_limit);

  /// The first device that has not failed: tilings are planned for it.
  const Backend& backend();
  /// The bytes that every device can give.
  Index budget();

  /// `responses` is the number of different ones among the tiles.
  Allocation allocation(const ArenaKind& kind, Index tiles, Index responses);

  /// If a device fails, the others take over its tiles, and a note says so.
  void run(const ArenaKind& kind, std::span<const TileTask> tasks, const Listener& listener);

  struct Accounts {
    double setup_seconds = 0;
    Index peak_bytes = 0;
    std::vector<std::string> notes;
  };
  /// Since the last call.
  Accounts settle_accounts() { return std::exchange(accounts_, {}); }

 private:
  struct Team {
    ArenaKind kind;
    Allocation allocation;
    std::vector<std::unique_ptr<TileBatch>> workers;
  };
  struct Device {
    std::unique_ptr<Backend> backend;
    Index budget = 0;
    std::list<Team> teams;  ///< the most recently used first
  };

  std::list<Device>& devices();
  static Allocation allocation_on(const Device& device, const ArenaKind& kind, Index tiles, Index responses,
                                  bool exact);
  Team& team_for(Device& device, const ArenaKind& kind, Index tiles, Index responses);
  void give_up(std::list<Device>::iterator device, const std::exception_ptr& failure);

  std::optional<Index> memory_limit_;
  std::future<Backends> starting_;
  std::exception_ptr start_failure_;
  std::list<Device> devices_;
  Accounts accounts_;
};

/// The back ends that `resources` names. Throws DeviceError for one that is missing.
Scheduler::Backends start_backends(const Resources& resources);

}  // namespace maxent
