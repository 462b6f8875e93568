// Reading, solving and writing at once, in bounded memory. Readers fill a wave of items while the lanes solve earlier
// waves and the writers store the ones before those.
#pragma once

#include <functional>
#include <memory>
#include <span>

#include "kernels/extent.hpp"

namespace maxent::batch {

/// An item on its way. The stages derive from it.
struct Parcel {
  virtual ~Parcel() = default;
  Index pixels = 0;
};
using Wave = std::span<const std::unique_ptr<Parcel>>;

/// Frames of one size make waves of one size, which therefore share an arena and its plans.
struct WaveSize {
  Index least_items = 1;
  Index least_pixels = 0;
  Index most_pixels = 0;  ///< from here on a wave is full, however few its items

  [[nodiscard]] bool is_reached(Index items, Index pixels) const {
    return (items >= least_items && pixels >= least_pixels) || pixels >= most_pixels;
  }
};

struct Staffing {
  int file_threads = 1;  ///< for reading, and as many for writing
  int lanes = 1;
  WaveSize wave;
  /// Larger items all go to one lane, since each might need most of a device's memory.
  Index shared_lane_pixels = Index{1} << 26;
};

/// An exception from a stage stops the pipeline, with one exception: a lane that throws DeviceError hands its wave to
/// the other lanes, while there are any.
struct Stages {
  std::function<std::unique_ptr<Parcel>(Index number)> read;  ///< null for an item that goes no further
  std::function<void(int lane, Wave wave)> solve;             ///< may throw Cancelled
  std::function<void(Parcel& parcel)> write;
  /// Called ten times a second on the caller's thread. After false, only what is already solved is still written.
  std::function<bool()> carry_on;
};

/// Takes the numbers below `count` through the stages.
void run_pipeline(Index count, const Staffing& staffing, const Stages& stages);

}  // namespace maxent::batch
