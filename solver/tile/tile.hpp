// One tile as the kernels see it: its constants, its optimiser state, and its arrays in the arena.
//
// The unknown is the root x. The image is f = floor + link(x), in units that make the noise of order 1.
#pragma once

#include "kernels/step.hpp"
#include "solver/problem.hpp"

namespace maxent {

/// A box in a tile's own coordinates.
struct Region {
  int low[3], high[3];

  static Region of(const Box& box) {
    Region region{};
    for (int axis = 0; axis < 3; ++axis) {
      region.low[axis] = static_cast<int>(box.origin[axis]);
      region.high[axis] = static_cast<int>(box.end(axis));
    }
    return region;
  }

  [[nodiscard]] MAXENT_INLINE bool has_row(const Site& site) const {
    return site.z >= low[0] && site.z < high[0] && site.y >= low[1] && site.y < high[1];
  }

  /// `inside` in the lanes whose x is in the box, and `outside` in the rest.
  template <class V>
  [[nodiscard]] MAXENT_INLINE V along_row(const Site& site, V inside, V outside) const {
    if (site.x >= low[2] && site.x + V::width <= high[2]) return inside;
    const V x = V::counting_from(site.x);
    return select((V(static_cast<float>(low[2])) <= x) & (x < V(static_cast<float>(high[2]))), inside, outside);
  }

  template <class V>
  [[nodiscard]] MAXENT_INLINE V pick(const Site& site, V inside, V outside) const {
    return has_row(site) ? along_row(site, inside, outside) : outside;
  }
};

enum class Link : int { square, soft_square, linear };

struct TileParameters {
  Region measured;  ///< the data: the owned part and its halo
  Region domain;    ///< the unknowns: as far beyond the data as the PSF reaches
  Region owned;

  float unit;  ///< input units to one of ours
  float zero;  ///< added to f on the way out

  // The model is u = exposure (p * f) + background, with variance photon_size u + variance.
  float exposure, background, photon_size, variance;  ///< beside a map, its typical value
  float saturation;

  Link link;
  float floor;
  float level;  ///< the mean of |f - floor| over the plane
  float alpha;
  float default_level;       ///< of f - floor
  float second_order;        ///< the weight of second differences, from 0 to 1
  float inverse_spacing[3];  ///< 1 along the finest axis, and 0 along one that is not there

  float tolerance;
  int max_iterations;
};

/// Pairs of steps and gradient changes that the optimiser remembers.
inline constexpr int history = 3;

struct TileState {
  int iterations;
  int accepted;  ///< steps, counting the first, of length 0; the rings of steps and gradients turn with it

  /// The coming step is `shrink` times the rejected one, in its place, or if `shrink` is 0,
  /// sum(of_steps s) + metric sum(of_gradients g), numbered as Tile::step and Tile::gradient number them.
  float shrink;
  float of_steps[history], of_gradients[history + 1];

  double curvature[history][history];  ///< s_i . y_j; a pair whose own is 0 is not in use
  double step_gradient[history];       ///< s_i . g at the accepted point
  double scale;                        ///< of the metric
  float recent_length;                 ///< of the accepted steps
};

/// What the host reads at fixed intervals.
struct TileStatus {
  int iterations;
  float distance;
  bool finished, converged, has_holes;
  float chi_squared, data_count;  ///< over the owned part
};

enum class Residual : int { none, normalised, in_input_units };

/// Arrays that only some problems have.
struct Features {
  bool normal = false;  ///< the measurement gives only its normal operator, and the data are back-projected
  bool smooth = false;  ///< a gradient or curvature entropy
  bool mask = false, noise_map = false, background_map = false, exposure_map = false;
  bool default_map = false, smoothed_default = false, start = false;
  NoiseMapKind noise_map_kind = NoiseMapKind::sigma;
  Residual residual = Residual::none;
  int components = 1;  ///< 2 for a complex image, whose imaginary part follows the real one along z

  bool operator==(const Features&) const = default;

  [[nodiscard]] MAXENT_INLINE bool has_default() const { return default_map || smoothed_default; }
  [[nodiscard]] MAXENT_INLINE int optional_layers() const {
    return int{smooth || has_default()} + int{noise_map} + int{background_map} + int{exposure_map};
  }
};

/// What the host stages for a tile. Only those that the features call for take up room, in this order.
enum class Input : int { data, mask, noise, background, exposure, default_model, start, end };

MAXENT_INLINE int input_index(const Features& has, Input input) {
  const auto before = [input](Input other, bool present) { return other < input && present ? 1 : 0; };
  return before(Input::data, true) + before(Input::mask, has.mask) + before(Input::noise, has.noise_map) +
         before(Input::background, has.background_map) + before(Input::exposure, has.exposure_map) +
         before(Input::default_model, has.default_map) + before(Input::start, has.start);
}

/// `work` and `spare` hold nothing from one step of the solver to the next.
enum class Layer : int { root, work, spare, staged };

/// Every slot's state. A slot is a run of arrays: root, work, spare, data, the optional ones, and then at half
/// width the steps, the gradients and the metric. No tile's state ever moves.
struct Arena {
  Grid grid;
  Features features;
  float* pixels;
  Index layer_stride;  ///< has zeros at its end, for stencils that look past a row
  Index slot_stride;
  const TileParameters* parameters;
  TileState* states;
  TileStatus* statuses;
  int* running;

  float* staging;  ///< by list position
  Index staging_stride;
  Layer from, to;  ///< for Read and Write

  static Index layer_stride_of(const Grid& grid) { return round_up(grid.size(), 64) + 64; }
  static Index slot_stride_of(const Grid& grid, const Features& features) {
    return layer_stride_of(grid) / 2 * (2 * (4 + features.optional_layers()) + 2 * history + 2);
  }
};

/// Finds one tile's arrays.
class Tile {
 public:
  MAXENT_INLINE Tile(const Arena& arena, Item item) : arena_(arena), item_(item) {}

  [[nodiscard]] MAXENT_INLINE const TileParameters& parameters() const { return arena_.parameters[item_.slot]; }
  [[nodiscard]] MAXENT_INLINE TileState& state() const { return arena_.states[item_.slot]; }

  [[nodiscard]] MAXENT_INLINE float* root() const { return array(0); }
  [[nodiscard]] MAXENT_INLINE float* work() const { return array(1); }
  [[nodiscard]] MAXENT_INLINE float* spare() const { return array(2); }
  /// NaN where nothing was measured.
  [[nodiscard]] MAXENT_INLINE float* data() const { return array(3); }

  // These are null where the features lack them.
  [[nodiscard]] MAXENT_INLINE float* variance() const { return has().noise_map ? array(4) : nullptr; }
  [[nodiscard]] MAXENT_INLINE float* background() const {
    return has().background_map ? array(4 + int{has().noise_map}) : nullptr;
  }
  [[nodiscard]] MAXENT_INLINE float* exposure() const {
    return has().exposure_map ? array(4 + int{has().noise_map} + int{has().background_map}) : nullptr;
  }
  [[nodiscard]] MAXENT_INLINE float* default_model() const { return has().has_default() ? last_optional() : nullptr; }
  [[nodiscard]] MAXENT_INLINE float* stiffness() const { return has().smooth ? last_optional() : nullptr; }

  /// Age 0 is the coming or latest step and the gradient at its end, 1 the one accepted before it, and so on. Until
  /// they are written, the arrays of age 0 still hold the oldest.
  [[nodiscard]] MAXENT_INLINE Bfloat16* step(int age) const { return narrow(in_ring(age, history)); }
  [[nodiscard]] MAXENT_INLINE Bfloat16* gradient(int age) const { return narrow(history + in_ring(age, history + 1)); }
  /// A diagonal guess at the inverse Hessian.
  [[nodiscard]] MAXENT_INLINE Bfloat16* metric() const { return narrow(2 * history + 1); }

  [[nodiscard]] MAXENT_INLINE float* staged(int index) const {
    return arena_.staging + item_.position * arena_.staging_stride + Index{index} * arena_.grid.size();
  }
  [[nodiscard]] MAXENT_INLINE const float* input(Input input, bool present = true) const {
    return present ? staged(input_index(has(), input)) : nullptr;
  }

  [[nodiscard]] MAXENT_INLINE float* layer(Layer layer) const {
    return layer == Layer::staged ? staged(0) : array(static_cast<int>(layer));
  }

 private:
  [[nodiscard]] MAXENT_INLINE int in_ring(int age, int size) const {
    return (age + size - state().accepted % size) % size;
  }
  [[nodiscard]] MAXENT_INLINE const Features& has() const { return arena_.features; }
  [[nodiscard]] MAXENT_INLINE float* array(int index) const {
    return arena_.pixels + item_.slot * arena_.slot_stride + index * arena_.layer_stride;
  }
  [[nodiscard]] MAXENT_INLINE float* last_optional() const { return array(3 + has().optional_layers()); }
  [[nodiscard]] MAXENT_INLINE Bfloat16* narrow(int index) const {
    return reinterpret_cast<Bfloat16*>(array(4 + has().optional_layers())) + index * arena_.layer_stride;
  }

  const Arena& arena_;
  Item item_;
};

/// A map's pixels at a site or, with no map, its one value.
template <class V>
MAXENT_INLINE V map_or(const float* map, const Site& site, float value) {
  return map != nullptr ? V::load(map + site.offset) : V(value);
}

}  // namespace maxent
