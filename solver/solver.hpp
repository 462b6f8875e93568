// The library's entry point: arrays in, arrays and a summary out.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "solver/errors.hpp"
#include "solver/problem.hpp"
#include "solver/summary.hpp"

namespace maxent {

struct DeviceInfo {
  std::string name;         ///< "cpu" or "cuda:N"
  std::string description;  ///< such as "NVIDIA H100, compute capability 9.0"
  Index memory_bytes = 0;
};

/// The CPU, then every visible GPU that this build can use.
std::vector<DeviceInfo> devices();

/// The version and the back ends that were built.
std::string build_description();

struct Resources {
  /// "cpu", "cuda" or "cuda:N"; several GPUs share the tiles. Empty: the first GPU, or else the CPU.
  std::vector<std::string> devices;
  std::optional<Index> memory_limit;  ///< bytes on each device
  std::optional<int> cpu_threads;     ///< by default, all cores
};

struct Progress {
  enum class Stage { choosing, solving };
  Stage stage = Stage::solving;
  Index tiles_done = 0;
  Index tiles = 0;
};

/// Optional callbacks. They come from the solver's threads, one at a time.
struct Observer {
  std::function<bool()> cancelled;  ///< polled every few iterations; true makes `reconstruct` throw Cancelled
  std::function<void(const Progress&)> progress;
  /// A tile's state every few iterations, and once more with `finished` when its pixels are in the sinks.
  std::function<void(std::size_t problem, std::size_t plane, const TileSummary&, bool finished)> tile;
};

/// Keeps devices, memory, plans and transfer functions between calls. One thread uses it at a time.
class Solver {
 public:
  /// Returns at once: devices start in the background, so make the solver before reading files. A named device
  /// that is missing is reported by the first call that needs it, and never replaced by another.
  explicit Solver(const Resources& resources = {});
  ~Solver();
  Solver(Solver&&) noexcept;
  Solver& operator=(Solver&&) noexcept;

  [[nodiscard]] Plan plan(const Problem& problem);

  /// The tiles of all problems share the arena, so many small frames in one call fill a GPU. A problem's result
  /// does not depend on the others.
  Summary reconstruct(std::span<const Problem> problems, const Observer& observer = {});

 private:
  /// For problems with one PSF a plane, no oversampling and no errors.
  [[nodiscard]] Plan plan_plain(const Problem& problem);
  Summary reconstruct_plain(std::span<const Problem> problems, const Observer& observer);

  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace maxent
