// The steps with which a tile enters its slot and leaves it.
#pragma once

#include "solver/tile/likelihood.hpp"
#include "solver/tile/link.hpp"

namespace maxent {

inline constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

/// A pixel that sends less than this share of its light to measured pixels is not constrained by the data.
inline constexpr float least_coverage = 1e-3F;

/// Feeds a convolution from the layer `from`.
struct Read {
  using Arguments = Arena;
  static constexpr int sum_count = 0;
  const float* pixels;

  MAXENT_INLINE Read(const Arena& arena, Item item) : pixels(Tile(arena, item).layer(arena.from)) {}

  template <class V>
  MAXENT_INLINE V operator()(const Site& site, V /*value*/, typename V::Sum* /*sums*/) const {
    return V::load(pixels + site.offset);
  }
};

/// Keeps a convolution's result in the layer `to`.
struct Write {
  using Arguments = Arena;
  static constexpr int sum_count = 0;
  float* pixels;

  MAXENT_INLINE Write(const Arena& arena, Item item) : pixels(Tile(arena, item).layer(arena.to)) {}

  template <class V>
  MAXENT_INLINE V operator()(const Site& site, V value, typename V::Sum* /*sums*/) const {
    value.store(pixels + site.offset);
    return value;
  }
};

/// For steps that run once a tile, and so can find their arrays as they go.
template <int sums>
struct OnceATile {
  using Arguments = Arena;
  static constexpr int sum_count = sums;
  const Features& has;
  Tile tile;
  const TileParameters& given;

  MAXENT_INLINE OnceATile(const Arena& arena, Item item)
      : has(arena.features), tile(arena, item), given(tile.parameters()) {}
};

/// Takes the staged data and maps into the slot, in our units, and counts the pixels that were not measured. Leaves
/// the light above the floor in `work` and the exposure in `spare`, to be back-projected for Start.
struct Admit : OnceATile<1> {
  using OnceATile::OnceATile;

  template <class V>
  MAXENT_INLINE V operator()(const Site& site, V /*value*/, typename V::Sum* sums) const {
    const auto staged = [&](Input input) { return V::load(tile.input(input) + site.offset); };
    const float scale = 1 / given.unit;
    V datum = given.measured.pick(site, staged(Input::data) * scale, V(not_a_number));
    const auto require = [&](typename V::Mask holds) { datum = select(holds, datum, V(not_a_number)); };
    const auto keep = [&](V map, float* layer, bool positive) {
      const auto usable = positive ? is_finite(map) & (V(0.F) < map) : is_finite(map);
      require(usable);
      map = select(usable, map, V(1.F));
      map.store(layer + site.offset);
      return map;
    };

    if (has.mask) require(V(0.F) < abs(staged(Input::mask)));
    if (has.noise_map) {
      const V map = staged(Input::noise);
      const V variance = has.noise_map_kind == NoiseMapKind::sigma      ? map * scale * abs(map * scale)
                         : has.noise_map_kind == NoiseMapKind::variance ? map * scale * scale
                                                                        : scale / map * scale;
      keep(variance, tile.variance(), true);
    }
    const V background = has.background_map
                             ? keep(staged(Input::background) * scale + given.zero, tile.background(), false)
                             : V(given.background);
    const V exposure = has.exposure_map ? keep(staged(Input::exposure), tile.exposure(), true) : V(given.exposure);
    require(is_finite(datum));

    const auto measured = is_finite(datum);
    (has.normal ? select(measured, datum, V(0.F)) : datum).store(tile.data() + site.offset);
    const V light = (datum - background - exposure * given.floor) / given.exposure;
    select(measured, light, V(0.F)).store(tile.work() + site.offset);
    select(measured, exposure / given.exposure, V(0.F)).store(tile.spare() + site.offset);
    const V hole = given.measured.pick(site, select(measured, V(0.F), V(1.F)), V(0.F));
    add_product(sums[0], hole, hole);
    return datum;
  }
};

/// Sets the default model and the first root from the back-projected data, and clears the optimiser's arrays.
struct Start : OnceATile<0> {
  using OnceATile::OnceATile;

  template <class V>
  MAXENT_INLINE V operator()(const Site& site, V /*value*/, typename V::Sum* /*sums*/) const {
    const int at = site.offset;
    const bool is_signed = given.link == Link::linear;
    const float fallback = is_signed ? 0 : given.default_level;
    V image = fallback;
    if (!has.normal) {
      image = (V::load(tile.work() + at) + least_coverage * fallback) /
              (max(V::load(tile.spare() + at), V(0.F)) + least_coverage);
    }
    const V faint = 0.05F * given.level;
    const auto staged = [&](Input input) {
      return given.measured.pick(site, V::load(tile.input(input) + at) / given.unit - (given.zero + given.floor),
                                 V(not_a_number));
    };

    if (has.has_default()) {
      V model = max(is_signed ? abs(image) : image, faint);
      if (has.default_map) {
        const V supplied = staged(Input::default_model);
        model = select(is_finite(supplied), max(supplied, V(1e-9F * given.level)), model);
      }
      model.store(tile.default_model() + at);
    }
    if (!is_signed) image = max(image, faint);
    if (has.start) {
      const V earlier = staged(Input::start);
      image = select(is_finite(earlier), is_signed ? earlier : max(earlier, V(1e-4F * given.level)), image);
    }

    const V zero = 0.F;
    given.domain.pick(site, root_of(given.link, image), zero).store(tile.root() + at);
    zero.store_rounded(tile.metric() + at);
    for (int age = 0; age < history; ++age) zero.store_rounded(tile.step(age) + at);
    for (int age = 0; age <= history; ++age) zero.store_rounded(tile.gradient(age) + at);
    return image;
  }
};

/// Follows Admit. The first iteration then takes a step of 0, and finds the gradient.
struct Begin {
  Arena arena;

  MAXENT_INLINE void operator()(Item item, const double* sums) const {
    arena.states[item.slot] = {};
    arena.statuses[item.slot] = {.distance = std::numeric_limits<float>::infinity(), .has_holes = sums[0] > 0};
    arena.running[item.slot] = 1;
  }
};

/// Leaves f in `work`, and in `root` a 1 for each measured pixel, to be convolved for Publish.
struct Finish : OnceATile<0> {
  using OnceATile::OnceATile;

  template <class V>
  MAXENT_INLINE V operator()(const Site& site, V /*value*/, typename V::Sum* /*sums*/) const {
    V root = V::load(tile.root() + site.offset);
    if (tile.state().shrink > 0) root = root - V::load(tile.step(0) + site.offset);  // stopped on a rejected step
    const V image = given.floor + through_link(given.link, root).value;
    given.domain.pick(site, image, V(0.F)).store(tile.work() + site.offset);
    select(is_finite(V::load(tile.data() + site.offset)), V(1.F), V(0.F)).store(tile.root() + site.offset);
    return image;
  }
};

/// Stages the image, in input units, and the residual, and sums chi-squared. Finds the image in
/// `work`, p * f in `spare` and, if the tile has holes, each pixel's coverage in `root`.
struct Publish : OnceATile<2> {
  bool has_holes;
  float *images, *residuals;

  MAXENT_INLINE Publish(const Arena& arena, Item item)
      : OnceATile(arena, item),
        has_holes(arena.statuses[item.slot].has_holes && !arena.features.normal),
        images(tile.staged(0)),
        residuals(has.residual != Residual::none ? tile.staged(1) : nullptr) {}

  template <class V>
  MAXENT_INLINE V operator()(const Site& site, V /*value*/, typename V::Sum* sums) const {
    if (!given.owned.has_row(site)) return 0.F;
    const int at = site.offset;
    V image = (V::load(tile.work() + at) + given.zero) * given.unit;
    if (has_holes) image = select(V::load(tile.root() + at) < V(least_coverage), V(not_a_number), image);
    const auto fit = Likelihood(tile).fit(site, V::load(tile.spare() + at));
    const V residual = (0.F - fit.excess) / sqrt(fit.variance);
    image.store(images + at);
    if (residuals != nullptr) {
      const V wanted = has.residual == Residual::normalised ? residual : -given.unit * fit.excess;
      select(fit.measured, wanted, V(not_a_number)).store(residuals + at);
    }

    const V counted = given.owned.along_row(site, residual, V(0.F));
    const V count = given.owned.along_row(site, select(fit.measured, V(1.F), V(0.F)), V(0.F));
    add_product(sums[0], counted, counted);
    add_product(sums[1], count, count);
    return image;
  }
};

struct RecordFit {
  Arena arena;

  MAXENT_INLINE void operator()(Item item, const double* sums) const {
    TileStatus& status = arena.statuses[item.slot];
    status.chi_squared = static_cast<float>(sums[0]);
    status.data_count = static_cast<float>(sums[1]);
  }
};

}  // namespace maxent
