// The optimiser's scalar work, once a tile and iteration, from the sums of Gradient.
#pragma once

#include <cmath>

#include "solver/tile/iteration.hpp"

namespace maxent {

struct Decide {
  /// How many times the tolerance a single pixel may be from the optimum.
  static constexpr float worst_to_typical = 50;

  Arena arena;

  MAXENT_INLINE void operator()(Item item, const double* sums) const {
    const TileParameters given = arena.parameters[item.slot];
    TileState state = arena.states[item.slot];
    TileStatus& status = arena.statuses[item.slot];
    const bool is_first = state.iterations++ == 0;

    // Objective values are lost to rounding long before slopes are. The slopes at a step's two ends give its change
    // in the objective by the trapezium rule.
    const double curvature = sums[products::step_change];
    const double end_slope = sums[products::step_gradient];
    const double start_slope = end_slope - curvature;
    const bool finite = sums[products::change_change(0, 0)] < std::numeric_limits<float>::max();
    if (!is_first && !(finite && end_slope <= 0.9 * std::abs(start_slope))) {
      const double least = finite ? -start_slope / curvature : 0;
      state.shrink = static_cast<float>(least > 0.5 ? 0.5 : least > 0.05 ? least : 0.05);
    } else {
      state.shrink = 0;
      if (!is_first) status.distance = distance_left(state, sums + products::movement, given.owned);
      plan_step(state, sums, is_first);
      status.converged = status.distance <= given.tolerance;
    }

    status.iterations = state.iterations;
    status.finished = status.converged || state.iterations >= given.max_iterations;
    arena.running[item.slot] = status.finished ? 0 : 1;
    arena.states[item.slot] = state;
  }

  /// The distance to the optimum is the sum of the steps to come. Whether they shrink geometrically or as a power,
  /// that is about the recent mean step times a fixed share of the steps so far: by then the error has fallen by a
  /// few factors of e, each of which took that long. A given start stands for some steps already taken.
  MAXENT_INLINE float distance_left(TileState& state, const double* movement, const Region& owned) const {
    float pixels = 1;
    for (int axis = 0; axis < 3; ++axis) pixels *= static_cast<float>(owned.high[axis] - owned.low[axis]);
    // A few pixels beside a bright star may lag far behind the rest. The 8-norm stands for the worst of them.
    const float length = std::max(std::sqrt(static_cast<float>(movement[0]) / pixels),
                                  std::pow(static_cast<float>(movement[1]), 0.125F) / worst_to_typical);
    const auto count = static_cast<float>(state.accepted);
    state.recent_length += (length - state.recent_length) / (state.accepted == 1 ? 1 : 2 + 0.05F * count);
    return state.accepted < 10 ? std::numeric_limits<float>::infinity()
                               : state.recent_length * ((arena.features.start ? 8 : 2) + 0.135F * count);
  }

  /// The two-loop recursion of L-BFGS, on the coefficients of the step rather than its pixels.
  MAXENT_INLINE static void plan_step(TileState& state, const double* sums, bool is_first) {
    auto& curvature = state.curvature;
    curvature[0][0] = sums[products::step_change];
    MAXENT_UNROLL
    for (int i = history - 1; i > 0; --i) {
      curvature[i][0] = sums[products::step_gradient + i] - state.step_gradient[i];
      state.step_gradient[i] = sums[products::step_gradient + i - 1];
    }
    if (is_first) {
      state.scale = 1;
    } else if (curvature[0][0] > 0 && sums[products::change_change(0, 0)] > 0) {
      state.scale = curvature[0][0] / sums[products::change_change(0, 0)];
    } else {
      curvature[0][0] = 0;  // the link bends the objective downwards here, so bolder steps are safe
      state.scale = state.scale < 1e6 ? 2 * state.scale : state.scale;
    }

    double inverse[history];
    double first_loop[history];
    double of_steps[history];
    MAXENT_UNROLL
    for (int i = 0; i < history; ++i) {
      inverse[i] = curvature[i][i] > 0 ? 1 / curvature[i][i] : 0;
      double product = -sums[products::step_gradient + i];
      MAXENT_UNROLL
      for (int j = 0; j < i; ++j) product -= first_loop[j] * curvature[i][j];
      first_loop[i] = inverse[i] * product;
    }
    MAXENT_UNROLL
    for (int i = history - 1; i >= 0; --i) {
      double product = -state.scale * sums[products::change_gradient + i];
      MAXENT_UNROLL
      for (int j = 0; j < history; ++j) {
        product -=
            state.scale * first_loop[j] * sums[i > j ? products::change_change(i, j) : products::change_change(j, i)];
        if (j > i) product += of_steps[j] * curvature[j][i];
      }
      of_steps[i] = first_loop[i] - inverse[i] * product;
    }

    // The metric acts on g_0 + sum(first_loop[i] y_i). Then everything ages by one, and the oldest takes age 0.
    MAXENT_UNROLL
    for (int i = history; i >= 0; --i) {
      const double share = (i == 0 ? 1 : -first_loop[i - 1]) + (i < history ? first_loop[i] : 0);
      state.of_gradients[(i + 1) % (history + 1)] = static_cast<float>(-state.scale * share);
      if (i == history) continue;
      state.of_steps[(i + 1) % history] = static_cast<float>(of_steps[i]);
      MAXENT_UNROLL
      for (int j = i; j > 0; --j) curvature[i][j] = curvature[i - 1][j - 1];
    }
    ++state.accepted;
  }
};

}  // namespace maxent
