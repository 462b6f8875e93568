// The misfit L between the model u = e (p * f) + b and the data d.
//
// Every noise model has dL/du = (u - d) / variance(u), with variance(u) = photon_size u + variance:
//   photon_size = 0   Gaussian,  L = (u - d)^2 / (2 variance)
//   variance = 0      Poisson,   L = u - d + d log(d / u) for a photon of size 1
//   both              shifted Poisson, for a camera with read noise
// The optimiser searches on slopes, so L itself is never needed.
#pragma once

#include <limits>

#include "solver/tile/tile.hpp"

namespace maxent {

/// In photons. Below it L goes on as a parabola, so that rounding in the transforms cannot divide by zero.
inline constexpr float least_expected_count = 1e-3F;

template <class V>
MAXENT_INLINE typename V::Mask is_finite(V value) {
  return abs(value) <= V(std::numeric_limits<float>::max());
}

class Likelihood {
 public:
  template <class V>
  struct Fit {
    V excess;  ///< u - d; 0 where there are no data, or a saturated pixel's bound is met
    V variance;
    V exposure;
    typename V::Mask measured;
  };

  MAXENT_INLINE explicit Likelihood(const Tile& tile)
      : data_(tile.data()),
        variances_(tile.variance()),
        backgrounds_(tile.background()),
        exposures_(tile.exposure()),
        variance_(tile.parameters().variance),
        background_(tile.parameters().background),
        exposure_(tile.parameters().exposure),
        photon_size_(tile.parameters().photon_size),
        saturation_(tile.parameters().saturation) {}

  template <class V>
  MAXENT_INLINE Fit<V> fit(const Site& site, V blurred) const {
    const V datum = V::load(data_ + site.offset);
    const V exposure = map_or<V>(exposures_, site, exposure_);
    const V model = exposure * blurred + map_or<V>(backgrounds_, site, background_);
    const V variance = max(photon_size_ * model + map_or<V>(variances_, site, variance_),
                           V(least_expected_count * photon_size_ * photon_size_));
    // A saturated datum is a lower bound. NaN fails the comparison too, and min then gives 0.
    const V excess = select(datum < V(saturation_), model - datum, min(model - datum, V(0.F)));
    return {excess, variance, exposure, is_finite(datum)};
  }

 private:
  const float *data_, *variances_, *backgrounds_, *exposures_;
  float variance_, background_, exposure_, photon_size_, saturation_;
};

/// Turns p * f into dL / d(p * f).  Reads: data and any maps.
struct Misfit {
  using Arguments = Arena;
  static constexpr int sum_count = 0;

  Likelihood likelihood;
  Region measured;

  MAXENT_INLINE Misfit(const Arena& arena, Item item)
      : likelihood(Tile(arena, item)), measured(arena.parameters[item.slot].measured) {}

  MAXENT_INLINE static const float* upcoming(const Arena& arena, Item item) { return Tile(arena, item).data(); }

  template <class V>
  MAXENT_INLINE V operator()(const Site& site, V blurred, typename V::Sum* /*sums*/) const {
    if (!measured.has_row(site)) return 0.F;
    const auto fit = likelihood.fit(site, blurred);
    return fit.exposure * fit.excess / fit.variance;
  }
};

}  // namespace maxent
