// Convolution in kernels of our own, which read through the index list and run the steps on the way.
#pragma once

#include "kernels/cuda/executor.cuh"
#include "kernels/cuda/fused_kernels.cuh"
#include "kernels/general_convolver.hpp"

namespace maxent::cuda {

/// Has the members that general_convolver.hpp lists. The grid is one for which has_fused_kernels holds.
class FusedConvolver {
 public:
  static constexpr float wrap_sign = -1;
  static constexpr bool recordable = true;

  /// `shared_bytes` is the most shared memory that a block may have.
  FusedConvolver(Executor& executor, int slots, int transfers, Index shared_bytes);

  static Index bytes(const Grid& grid, int slots, int transfers, Index shared_bytes) {
    return 4 * Index{grid.size()} * (transfers + (fits_on_chip(grid.extent(), shared_bytes) ? 0 : slots));
  }

  template <class Load>
  void set_transfer(const TileList& list, const typename Load::Arguments& arguments, int index) {
    if (on_chip_) {
      whole<Load, void, void>(list, arguments, {}, index);
    } else {
      rows<Load, false, true>(list, arguments);
      save_transfer(list, index);
    }
    const auto size = static_cast<int>(tables_.spectrum_size());
    executor_.for_indices(list, size, ScaleSpectrum{transfers_.get() + Index{index} * size, 1.F / size});
  }

  template <class Load, class Store>
  void convolve(const TileList& list, const typename Load::Arguments& arguments, const Filter& filter) {
    if (on_chip_) return whole<Load, void, Store>(list, arguments, filter);
    rows<Load, false, true>(list, arguments);
    columns(list, filter);
    rows<Store, true, false>(list, arguments);
  }

  template <class Load, class Middle, class Store>
  void there_and_back(const TileList& list, const typename Load::Arguments& arguments, const Filter& filter) {
    if (on_chip_) return whole<Load, Middle, Store>(list, arguments, filter);
    rows<Load, false, true>(list, arguments);
    columns(list, filter);
    rows<Middle, true, true>(list, arguments);
    columns(list, {filter.transfer_of_slot, !filter.adjoint});
    rows<Store, true, false>(list, arguments);
  }

 private:
  template <class Step, bool reads, bool writes>
  void rows(const TileList& list, const typename Step::Arguments& arguments) {
    with_size<fused_sides>(tables_.grid.width, [&]<int width>(std::integral_constant<int, width>) {
      constexpr LineShape shape = row_shape(width);
      const int parts = tables_.grid.rows() / 2 / shape.lines;
      executor_.launch(row_kernel<width, Step, reads, writes>, dim3(parts, list.count), shape.shared_bytes(), list,
                       arguments, tables_, Step::sum_count > 0 ? executor_.sums_in(parts) : PartialSums{});
    });
  }

  template <class Load, class Middle, class Store>
  void whole(const TileList& list, const typename Load::Arguments& arguments, const Filter& filter, int saved = 0) {
    with_size<on_chip_sides>(tables_.grid.width, [&]<int side>(std::integral_constant<int, side>) {
      executor_.launch(on_chip_kernel<side, Load, Middle, Store>, dim3(1, list.count),
                       on_chip_shape(side).shared_bytes(), list, arguments, tables_, filter, saved,
                       executor_.sums_in(1));
    });
  }

  void columns(const TileList& list, const Filter& filter);
  void save_transfer(const TileList& list, int index);

  Executor& executor_;
  bool on_chip_;
  Executor::Buffer<Complex> spectra_, transfers_, constants_;
  FusedTables tables_{};
};

}  // namespace maxent::cuda
