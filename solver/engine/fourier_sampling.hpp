// Masked Fourier samples through coils of sensitivities S_c, as the normal operator N = sum_c S_c* F* M F S_c.
//
// N commutes with circular shifts if the sensitivities are shifted too, so the centring of the image grid plays no
// part here; the mask arrives with its zero frequency first.
#pragma once

#include "kernels/general_convolver.hpp"
#include "solver/engine/measurement.hpp"

namespace maxent {

/// The pointwise parts of N, on one of the `size` pixels of a tile.
struct CoilArrays {
  float* images;         ///< by list position: the real part, then any imaginary part
  Complex* coil_images;  ///< by list position, then coil
  float* responses;      ///< the mask over the number of pixels, then each coil's real and imaginary sensitivity
  const int* response_of_slot;
  int size, components, coils;

  [[nodiscard]] MAXENT_INLINE Index response_size() const { return Index{size} * (1 + 2 * coils); }
  [[nodiscard]] MAXENT_INLINE const float* response(Item item, int pixel) const {
    return responses + response_of_slot[item.slot] * response_size() + pixel;
  }
  [[nodiscard]] MAXENT_INLINE Complex sensitivity(Item item, int coil, int pixel) const {
    const float* re = response(item, pixel) + Index{size} * (1 + 2 * coil);
    return {re[0], re[size]};
  }
  [[nodiscard]] MAXENT_INLINE float* image(Item item, int pixel) const {
    return images + Index{item.position} * components * size + pixel;
  }
  [[nodiscard]] MAXENT_INLINE Complex& coil_image(Item item, int coil, int pixel) const {
    return coil_images[(Index{item.position} * coils + coil) * size + pixel];
  }
};

struct SpreadOverCoils : CoilArrays {
  MAXENT_INLINE void operator()(Item item, int pixel) const {
    const Complex value{*image(item, pixel), components == 2 ? image(item, pixel)[size] : 0};
    for (int coil = 0; coil < coils; ++coil) coil_image(item, coil, pixel) = sensitivity(item, coil, pixel) * value;
  }
};

struct KeepSampled : CoilArrays {
  MAXENT_INLINE void operator()(Item item, int pixel) const {
    const Complex weight{*response(item, pixel), 0};
    for (int coil = 0; coil < coils; ++coil) coil_image(item, coil, pixel) = weight * coil_image(item, coil, pixel);
  }
};

struct CombineCoils : CoilArrays {
  MAXENT_INLINE void operator()(Item item, int pixel) const {
    Complex sum{0, 0};
    for (int coil = 0; coil < coils; ++coil) {
      sum = sum + conjugate(sensitivity(item, coil, pixel)) * coil_image(item, coil, pixel);
    }
    *image(item, pixel) = sum.re;
    if (components == 2) image(item, pixel)[size] = sum.im;
  }
};

template <class Executor>
class FourierSampling final : public MeasurementOperator {
 public:
  FourierSampling(Executor& executor, const ArenaKind& kind, const ArenaSize& size)
      : executor_(executor),
        grid_(kind.field),
        images_(executor.template allocate<float>(Index{size.slots} * kind.grid().size())),
        coil_images_(executor.template allocate<Complex>(Index{size.slots} * kind.coils * grid_.size())),
        responses_(executor.template allocate<float>(size.transfers * kind.response_floats())),
        fft_(executor, FftLayout::of(FftLayout::Kind::complex, grid_), size.slots * kind.coils),
        arrays_{images_.get(), coil_images_.get(),       responses_.get(), nullptr,
                grid_.size(),  kind.features.components, kind.coils} {}

  /// Without the transforms' work area.
  static Index bytes(const ArenaKind& kind, const ArenaSize& size) {
    const Grid grid(kind.field);
    return 4 * (Index{size.slots} * grid.size() * (kind.features.components + 2 * kind.coils) +
                size.transfers * kind.response_floats());
  }

  Index stage(const Response& response, float* staging) const override {
    const Extent extent = grid_.extent();
    std::fill_n(staging, arrays_.response_size(), 0.F);
    response.kernel.read({{}, extent}, staging, grid_.pitches());
    for (float& weight : std::span(staging, grid_.size())) weight /= static_cast<float>(volume(extent));
    float* next = staging + grid_.size();
    if (response.sensitivities.empty()) std::fill_n(next, grid_.size(), 1.F);
    for (const Image& coil : response.sensitivities) {
      coil.read({{}, coil.extent()}, next, grid_.pitches());
      next += Index{2} * grid_.size();
    }
    return arrays_.response_size();
  }

  void adopt(const TileList& /*list*/, const Arena& arena, int index) override {
    executor_.copy(responses_.get() + index * arrays_.response_size(), arena.staging, 4 * arrays_.response_size());
  }

  void apply(const TileList& list, const Arena& arena, const Filter& filter) override {
    run<Read>(list, arena, filter);
  }

  bool evaluate(const TileList& list, const Arena& arena, const Filter& filter) override {
    run<Advance>(list, arena, filter);
    return false;
  }

  [[nodiscard]] bool recordable() const override { return false; }

 private:
  template <class Load>
  void run(const TileList& list, const Arena& arena, const Filter& filter) {
    arrays_.response_of_slot = filter.transfer_of_slot;
    executor_.template for_each<ThroughScratch<Load, false, true>>(list, {arena, images_.get(), arena.grid.size()});
    executor_.for_indices(list, grid_.size(), SpreadOverCoils{arrays_});
    fft_.forward(coil_images_.get(), list.count * arrays_.coils);
    executor_.for_indices(list, grid_.size(), KeepSampled{arrays_});
    fft_.inverse(coil_images_.get(), list.count * arrays_.coils);
    executor_.for_indices(list, grid_.size(), CombineCoils{arrays_});
    executor_.template for_each<ThroughScratch<Write, true, false>>(list, {arena, images_.get(), arena.grid.size()});
  }

  Executor& executor_;
  Grid grid_;
  typename Executor::template Buffer<float> images_;
  typename Executor::template Buffer<Complex> coil_images_;
  typename Executor::template Buffer<float> responses_;
  typename Executor::Fft fft_;
  CoilArrays arrays_;
};

}  // namespace maxent
