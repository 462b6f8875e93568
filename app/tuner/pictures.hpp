// Pictures and values of the input and the results, for the page.
#pragma once

#include <mutex>

#include "app/tuner/message.hpp"
#include "app/tuner/state.hpp"
#include "app/visual/stretch.hpp"

namespace maxent::tuner {

constexpr std::array<std::string_view, 4> curve_names{"linear", "asinh", "log", "srgb"};

/// The box that `z`, `y`, `x`, `height` and `width` give. Throws InputError unless it lies in the frame.
Box box_in(const Parameters& parameters, const Extent& frame);

/// Any thread may call it.
class Pictures {
 public:
  /// A BMP file of a `layer`: input, result, residual, pinned, psf, or strip with its `trial`.
  std::string bitmap(const State& state, const Parameters& parameters);

  /// Limits that suit a box of the input, for a `curve` or for the one that suits it best.
  visual::Stretch stretch(const State& state, const Parameters& parameters);

 private:
  std::vector<Image> sample_input(const Solution& solution, const Box& box, Index bin);

  std::mutex mutex_;
  std::pair<Index, Index> overview_slice_{-1, -1};  ///< plane and z
  std::vector<std::shared_ptr<Layer>> overviews_;
};

/// By layer, a list for each colour of the nearest pixels along the line from (`y0`, `x0`) to (`y1`, `x1`) in slice
/// `z`.
using Profile = std::map<std::string, std::vector<std::vector<float>>>;
Profile profile_of(const State& state, const Parameters& parameters);

}  // namespace maxent::tuner
