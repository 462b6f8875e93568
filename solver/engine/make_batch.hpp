// Picks the measurement for an arena, and counts its memory. `Fused` is the back end's fused convolver, and `more`
// what that needs beside the arena's size.
#pragma once

#include "solver/engine/batch_on.hpp"
#include "solver/engine/fourier_sampling.hpp"

namespace maxent {

template <class Executor, class Fused, class... More>
std::unique_ptr<TileBatch> make_batch_on(int where, const ArenaKind& kind, const ArenaSize& size, More... more) {
  const auto make_measurement = [&](Executor& executor) -> std::unique_ptr<MeasurementOperator> {
    if (kind.path == Path::fourier) return std::make_unique<FourierSampling<Executor>>(executor, kind, size);
    if (kind.path == Path::fused) return std::make_unique<Convolution<Fused>>(executor, size, more...);
    return std::make_unique<Convolution<GeneralConvolver<Executor>>>(executor, size);
  };
  return std::make_unique<BatchOn<Executor>>(where, kind, size, make_measurement);
}

template <class Executor, class Fused, class... More>
Index batch_bytes(const ArenaKind& kind, const ArenaSize& size, bool exact, More... more) {
  const Grid grid = kind.grid();
  const Index common = arena_bytes(kind, size) + Executor::own_bytes(grid, size.slots);
  if (kind.path == Path::fused) return common + Fused::bytes(grid, size.slots, size.transfers, more...);

  const bool is_fourier = kind.path == Path::fourier;
  const FftLayout layout =
      FftLayout::of(is_fourier ? FftLayout::Kind::complex : FftLayout::Kind::real, Grid(kind.field));
  const int batch = size.slots * kind.coils;
  const Index work = exact ? Executor::Fft::work_bytes(layout, batch) : Executor::Fft::likely_work_bytes(layout, batch);
  return common + work +
         (is_fourier ? FourierSampling<Executor>::bytes(kind, size)
                     : GeneralConvolver<Executor>::bytes(grid, size.slots, size.transfers));
}

}  // namespace maxent
