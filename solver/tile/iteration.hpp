// One iteration of the optimiser on one tile: limited-memory BFGS on the root, in a diagonal metric.
//
//   Advance    x += s, and f = floor + link(x)
//              the measurement turns f into dL/df
//   Gradient   g = link'(x) dL/df + d(alpha S)/dx, and every scalar product that the next step needs
//   Decide     accepts or shortens the step, tests convergence, and finds the next step's coefficients
//
// Each array is passed over once. Steps s and gradient changes y are kept in Bfloat16: the rounded step is the
// step taken, and y only shapes the search. That makes 22.5 floats of traffic a pixel, with the transforms'.
#pragma once

#include "solver/tile/likelihood.hpp"
#include "solver/tile/pixel_entropy.hpp"

namespace maxent {

/// Reads: root, gradient, metric, 3 steps, 3 changes. Writes: root, step.
struct Advance {
  using Arguments = Arena;
  static constexpr int sum_count = 0;

  Region domain;
  Link link;
  float floor, shrink, of_gradient, of_steps[history], of_changes[history];
  float* roots;
  const float* gradients;
  const Bfloat16* metrics;
  Bfloat16 *steps[history], *changes[history];

  MAXENT_INLINE Advance(const Arena& arena, Item item) {
    const Tile tile(arena, item);
    domain = tile.parameters().domain;
    link = tile.parameters().link;
    floor = tile.parameters().floor;
    shrink = tile.state().shrink;
    of_gradient = tile.state().of_gradient;
    roots = tile.root();
    gradients = tile.gradient();
    metrics = tile.metric();
    MAXENT_UNROLL
    for (int pair = 0; pair < history; ++pair) {
      of_steps[pair] = tile.state().of_steps[pair];
      of_changes[pair] = tile.state().of_changes[pair];
      steps[pair] = tile.step(pair);
      changes[pair] = tile.change(pair);
    }
  }

  template <class V>
  MAXENT_INLINE V operator()(const Site& site, V /*value*/, typename V::Sum* /*sums*/) const {
    if (!domain.has_row(site)) return 0.F;
    const int at = site.offset;
    V root = V::load(roots + at);
    V step = V::load(steps[0] + at);
    if (shrink > 0) {
      root = root - step;
      step = shrink * step;
    } else {
      V direction = of_gradient * V::load(gradients + at);
      step = of_steps[0] * step;
      MAXENT_UNROLL
      for (int pair = 0; pair < history; ++pair) {
        if (pair > 0) step = step + of_steps[pair] * V::load(steps[pair] + at);
        direction = direction + of_changes[pair] * V::load(changes[pair] + at);
      }
      step = step + V::load(metrics + at) * direction;
    }
    root = root + step.store_rounded(steps[0] + at);
    root.store(roots + at);
    return domain.along_row(site, floor + through_link(link, root).value, V(0.F));
  }
};

/// Where Gradient puts its sums. D is the metric.
namespace products {
inline constexpr int step_gradient = 0;          ///< + i: s_i . g
inline constexpr int change_gradient = history;  ///< + i: y_i . D g
inline constexpr int step_change = 2 * history;  ///< s_0 . y_0
/// y_i . D y_j, for j <= i
MAXENT_INLINE constexpr int change_change(int i, int j) { return step_change + 1 + i * (i + 1) / 2 + j; }
/// The squares, then the eighth powers, of the step's changes to the owned pixels, each relative to the pixel's size
/// plus the plane's level
inline constexpr int movement = change_change(history, 0);
}  // namespace products

/// Reads: root, gradient, 3 steps, 2 changes, and the entropy's arrays. Writes: trial gradient, metric, change.
/// dL/df comes from the convolution if `fused`, and is otherwise waiting in the trial gradient.
template <class Entropy, bool fused>
struct Gradient {
  using Arguments = Arena;
  static constexpr int sum_count = products::movement + 2;

  /// The data hold a single pixel far more loosely than a smooth patch; the metric is a compromise between them.
  static constexpr float data_share = 0.1F;

  Entropy entropy;
  Region domain, owned;
  Link link;
  bool is_first;
  float level, photon_term, variance_term;
  const float *roots, *gradients, *back_projection;
  float* trial_gradients;
  Bfloat16 *metrics, *steps[history], *changes[history];

  MAXENT_INLINE Gradient(const Arena& arena, Item item) : entropy(arena, Tile(arena, item)) {
    const Tile tile(arena, item);
    const TileParameters& given = tile.parameters();
    domain = given.domain;
    owned = given.owned;
    link = given.link;
    is_first = tile.state().iterations == 0;
    level = given.level;
    // The variance of one datum, in the image's units, is about photon_term |F| + variance_term.
    photon_term = given.photon_size / given.exposure;
    const float dark = given.photon_size * (given.exposure * given.floor + given.background) + given.variance;
    variance_term = (dark > 0 ? dark : 0) / (given.exposure * given.exposure) + photon_term * 1e-6F * level;
    roots = tile.root();
    gradients = tile.gradient();
    back_projection = arena.features.normal ? tile.data() : nullptr;
    trial_gradients = tile.trial_gradient();
    metrics = tile.metric();
    MAXENT_UNROLL
    for (int pair = 0; pair < history; ++pair) {
      steps[pair] = tile.step(pair);
      changes[pair] = tile.change(pair);
    }
  }

  template <class V>
  MAXENT_INLINE V operator()(const Site& site, V misfit_slope, typename V::Sum* sums) const {
    if (!domain.has_row(site)) return 0.F;
    const int at = site.offset;
    if constexpr (!fused) misfit_slope = V::load(trial_gradients + at);
    const V root = V::load(roots + at);
    const V accepted = V::load(gradients + at);
    V s[history];
    V y[history];
    MAXENT_UNROLL
    for (int pair = 0; pair < history; ++pair) {
      s[pair] = V::load(steps[pair] + at);
      if (pair > 0) y[pair] = V::load(changes[pair] + at);
    }
    // With a normal operator N and back-projected data d, dL/df = (N f - d) / variance.
    if (back_projection != nullptr) misfit_slope = (misfit_slope - V::load(back_projection + at)) / variance_term;

    const Linked<V> image = through_link(link, root);
    const PenaltySlope<V> penalty = entropy.slope(site, image);
    const V gradient = domain.along_row(site, image.slope * misfit_slope + penalty.gradient, V(0.F));
    gradient.store(trial_gradients + at);

    // The first step has no measured curvature to scale it, so its metric bounds the Hessian.
    const V size = abs(image.value);
    const V data_curvature = image.slope * image.slope * rough_inverse(photon_term * size + variance_term);
    const V metric = (is_first ? rough_inverse(data_curvature + 2.F * penalty.curvature + 1e-3F)
                               : rough_inverse_sqrt(data_share * data_curvature + penalty.curvature + 1e-6F))
                         .store_rounded(metrics + at);
    y[0] = (gradient - accepted).store_rounded(changes[0] + at);

    MAXENT_UNROLL
    for (int i = 0; i < history; ++i) {
      const V weighted = metric * y[i];
      add_product(sums[products::step_gradient + i], s[i], gradient);
      add_product(sums[products::change_gradient + i], weighted, gradient);
      MAXENT_UNROLL
      for (int j = 0; j <= i; ++j) add_product(sums[products::change_change(i, j)], weighted, y[j]);
    }
    add_product(sums[products::step_change], s[0], y[0]);
    if (owned.has_row(site)) {
      const V moved = owned.along_row(site, image.slope * s[0] * rough_inverse(size + level), V(0.F));
      add_product(sums[products::movement], moved, moved);
      const V fourth = moved * moved * (moved * moved);
      add_product(sums[products::movement + 1], fourth, fourth);
    }
    return gradient;
  }
};

}  // namespace maxent
