#include "kernels/cuda/fused_convolver.cuh"

#include <cmath>
#include <vector>

namespace maxent::cuda {
namespace {

enum class Pass { forward, filter, inverse };

/// Lines along y or z. Point i of line l of group g is at g group + l line + (i / 4) four + (i % 4) one.
struct Axis {
  int lines_a_group;
  int group, line, four, one;
  const Complex* twiddles;
};

/// Without `target`, the pass works in place.
template <int length>
__global__ void __launch_bounds__(block_threads, 3)
    column_kernel(TileList list, FusedTables tables, Axis axis, Pass pass, Filter filter, Complex* target) {
  using Fft = LineFft<column_shape(length)>;
  const Item item = list.item(blockIdx.y);
  if (list.skips(item)) return;
  const Fft fft{axis.twiddles};
  const typename Fft::InShared in_shared;
  const int first_line = blockIdx.x * Fft::lines;
  const int first = first_line / axis.lines_a_group * axis.group + first_line % axis.lines_a_group * axis.line;
  const auto natural = [&axis, first](Complex* values) {
    return [&axis, values = values + first](int line, int base, int step) -> Complex& {
      const auto place = [&](unsigned point) { return point / 4 * axis.four + point % 4 * axis.one; };
      return values[line * axis.line + (step % 4 == 0 ? place(base) + place(step) : place(base + step))];
    };
  };
  const auto scrambled = [&](Complex* values) {
    return [at = natural(values)](int line, int base, int step) -> Complex& {
      return at(line, Fft::frequency_base(base), Fft::frequency_step(step));
    };
  };

  Complex* spectrum = tables.spectra + item.position * tables.spectrum_size();
  if (pass == Pass::inverse) {
    Fft::template last_stage<1>(scrambled(spectrum), in_shared);
  } else {
    fft.begin_forward(natural(spectrum), in_shared);
    if (pass == Pass::forward) {
      return Fft::template last_stage<-1>(in_shared, scrambled(target != nullptr ? target : spectrum));
    }
    Complex* transfer = tables.transfers + filter.transfer_of_slot[item.slot] * tables.spectrum_size();
    Fft::filter_stage(in_shared, scrambled(transfer), filter.adjoint);
  }
  fft.end_inverse(in_shared, natural(spectrum));
}

void run_columns(Executor& executor, const TileList& list, const FusedTables& tables, bool along_z, Pass pass,
                 const Filter& filter = {}, Complex* target = nullptr) {
  const Grid& grid = tables.grid;
  const int plane = grid.height / 2 * grid.width;
  const Axis axis = along_z ? Axis{plane, 0, 1, 4 * plane, plane, tables.twiddles[0]}
                            : Axis{grid.width, plane, 4, 4 * grid.width, 1, tables.twiddles[1]};
  with_size<fused_column_lengths>(along_z ? grid.depth : grid.height / 2, [&]<int n>(std::integral_constant<int, n>) {
    constexpr LineShape shape = column_shape(n);
    executor.launch(column_kernel<n>, dim3(tables.spectrum_size() / n / shape.lines, list.count), shape.shared_bytes(),
                    list, tables, axis, pass, filter, target);
  });
}

Complex phasor(double turns) {
  const double angle = 2 * std::numbers::pi * turns;
  return {static_cast<float>(std::cos(angle)), static_cast<float>(std::sin(angle))};
}

void append_twiddles(std::vector<Complex>& table, int length) {
  const LineShape shape = line_shape(length, 1);
  for (const auto& [radix, run] : {std::pair(shape.first, length), std::pair(shape.middle, length / shape.first)}) {
    for (int k = 0; k < radix; ++k) {
      for (int phase = 0; phase < run / radix; ++phase) table.push_back(phasor(-1.0 * phase * k / run));
    }
  }
}

}  // namespace

FusedConvolver::FusedConvolver(Executor& executor, int slots, int transfers, Index shared_bytes)
    : executor_(executor), on_chip_(fits_on_chip(executor.grid().extent(), shared_bytes)) {
  const Grid& grid = tables_.grid = executor.grid();
  if (!on_chip_) spectra_ = executor.allocate<Complex>(slots * tables_.spectrum_size());
  transfers_ = executor.allocate<Complex>(transfers * tables_.spectrum_size());

  std::vector<Complex> constants;
  for (int y = 0; y < grid.height / 2; ++y) constants.push_back(phasor(0.5 * y / grid.height));
  const std::array lengths{grid.depth, grid.height / 2, grid.width};
  std::array<Index, 3> starts{};
  for (int axis = 0; axis < 3; ++axis) {
    starts[axis] = std::ssize(constants);
    if (lengths[axis] > 1) append_twiddles(constants, lengths[axis]);
  }
  constants_ = executor.allocate<Complex>(std::ssize(constants));
  executor.copy(constants_.get(), constants.data(), std::ssize(constants) * sizeof(Complex));
  executor.wait();

  tables_.spectra = spectra_.get();
  tables_.transfers = transfers_.get();
  tables_.twist = constants_.get();
  for (int axis = 0; axis < 3; ++axis) tables_.twiddles[axis] = constants_.get() + starts[axis];
}

void FusedConvolver::columns(const TileList& list, const Filter& filter) {
  const bool is_volume = tables_.grid.depth > 1;
  if (is_volume) run_columns(executor_, list, tables_, false, Pass::forward);
  run_columns(executor_, list, tables_, is_volume, Pass::filter, filter);
  if (is_volume) run_columns(executor_, list, tables_, false, Pass::inverse);
}

void FusedConvolver::save_transfer(const TileList& list, int index) {
  const bool is_volume = tables_.grid.depth > 1;
  if (is_volume) run_columns(executor_, list, tables_, false, Pass::forward);
  run_columns(executor_, list, tables_, is_volume, Pass::forward, {},
              transfers_.get() + index * tables_.spectrum_size());
}

}  // namespace maxent::cuda
