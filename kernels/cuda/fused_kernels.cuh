// Kernels that run a step between transforms along x, on tiles folded as cpu/folded_convolver.hpp describes.
#pragma once

#include <type_traits>

#include "kernels/cuda/line_fft.cuh"

namespace maxent::cuda {

/// Spectra interleave their rows in fours: (y, x) is at (y / 4) 4 width + 4 x + y % 4. Both the row kernel and the
/// column kernel then move whole 128-byte lines.
struct FusedTables {
  Grid grid;
  Complex* spectra;    ///< by list position
  Complex* transfers;  ///< laid out as spectra
  const Complex* twist;
  const Complex* twiddles[3];  ///< along z, y and x

  [[nodiscard]] __host__ __device__ Index spectrum_size() const { return grid.size() / 2; }
};

/// Runs a step on the block's folded rows in shared memory, which start at row `first_y` of plane `z`.
template <LineShape shape, class Step, bool reads, bool writes>
__device__ void run_on_rows(const typename Step::Arguments& arguments, Item item, const FusedTables& tables, int z,
                            int first_y, const PartialSums& partial) {
  constexpr int runs = shape.length / Lanes::width;
  const Step step(arguments, item);
  ThreadSums<Step> sums;
  const int half = tables.grid.height / 2;
  if constexpr (reads) __syncthreads();
  // A step that only moves pixels needs several loads in flight to fill the memory bus. The others have many already.
  constexpr int unrolling = sizeof(Step) <= 16 ? 8 : 1;
#pragma unroll unrolling
  for (unsigned first = 0; first < shape.lines * runs; first += block_threads) {
    const unsigned index = first + threadIdx.x;
    if (shape.lines * runs % block_threads != 0 && index >= shape.lines * runs) break;
    const int line = index / runs;
    const int x = index % runs * Lanes::width;
    const int y = first_y + line;
    Complex* points = &typename LineFft<shape>::InShared{}(line, x, 0);
    const Complex twist = tables.twist[y];
    Lanes upper(0.F), lower(0.F);
    if constexpr (reads) {
      unrolled<Lanes::width>([&](auto lane) {
        const Complex value = points[lane] * conjugate(twist);
        upper.v[lane] = value.re;
        lower.v[lane] = value.im;
      });
    }
    const int offset = (z * tables.grid.height + y) * shape.length + x;
    upper = step(Site{z, y, x, offset}, upper, sums.values);
    lower = step(Site{z, y + half, x, offset + half * shape.length}, lower, sums.values);
    if constexpr (writes) {
      unrolled<Lanes::width>([&](auto lane) { points[lane] = Complex{upper.v[lane], lower.v[lane]} * twist; });
    }
  }
  sums.save(partial, item.position, blockIdx.x);
  if constexpr (writes) __syncthreads();
}

/// Inverse transform along x if the step `reads`, the step, and the forward transform if it `writes`.
template <int width, class Step, bool reads, bool writes>
__global__ void __launch_bounds__(block_threads, 3)
    row_kernel(TileList list, typename Step::Arguments arguments, FusedTables tables, PartialSums partial) {
  constexpr LineShape shape = row_shape(width);
  using Fft = LineFft<shape>;
  const Item item = list.item(blockIdx.y);
  if (list.skips(item)) return;
  const Fft fft{tables.twiddles[2]};
  const typename Fft::InShared in_shared;
  const int first = blockIdx.x * Fft::lines;
  Complex* rows = tables.spectra + item.position * tables.spectrum_size() + first * width;
  const auto in_spectrum = [rows](int line, int base, int step) -> Complex& {
    return (rows + line / 4 * 4 * width + line % 4 + 4 * Fft::frequency_base(base))[4 * Fft::frequency_step(step)];
  };
  const int half = tables.grid.height / 2;
  if constexpr (requires { Step::upcoming(arguments, item); }) {
    // Its pixels arrive in the cache while the inverse transform runs.
    const float* upper = Step::upcoming(arguments, item) + (first + first / half * half) * width;
    for (int at = 32 * threadIdx.x; at < Fft::lines * width; at += 32 * block_threads) {
      asm volatile("prefetch.global.L2 [%0]; prefetch.global.L2 [%1];" ::"l"(upper + at),
                   "l"(upper + at + half * width));
    }
  }
  if constexpr (reads) {
    Fft::template last_stage<1>(in_spectrum, in_shared);
    fft.end_inverse(in_shared, in_shared);
  }
  run_on_rows<shape, Step, reads, writes>(arguments, item, tables, first / half, first % half, partial);
  if constexpr (writes) {
    fft.begin_forward(in_shared, in_shared);
    Fft::template last_stage<-1>(in_shared, in_spectrum);
  }
}

/// A whole plane in one block's shared memory: Load, convolve, then Middle and the adjoint unless Middle is void,
/// then Store. With no Store, the spectrum is saved as transfer function `saved`.
template <int side, class Load, class Middle, class Store>
__global__ void __launch_bounds__(block_threads, 3)
    on_chip_kernel(TileList list, typename Load::Arguments arguments, FusedTables tables, Filter filter, int saved,
                   PartialSums partial) {
  constexpr LineShape shape = on_chip_shape(side);
  using Rows = LineFft<shape>;
  using Columns = LineFft<line_shape(side / 2, side, side)>;
  const Item item = list.item(blockIdx.y);
  if (list.skips(item)) return;
  const Rows rows{tables.twiddles[2]};
  const Columns columns{tables.twiddles[1]};
  const typename Rows::InShared along_x;
  const auto along_y = [](int line, int base, int step) -> Complex& {
    // Neighbouring threads take one point from each run between pads, which avoids bank conflicts.
    constexpr int runs = side / Rows::last;
    return typename Rows::InShared{}(base + step, line % runs * Rows::last, line / runs);
  };
  Complex* transfer =
      tables.transfers + (std::is_void_v<Store> ? saved : filter.transfer_of_slot[item.slot]) * tables.spectrum_size();
  const auto in_transfer = [transfer](int line, int base, int step) -> Complex& {
    return (transfer + base * side + line)[step * side];
  };

  run_on_rows<shape, Load, false, true>(arguments, item, tables, 0, 0, partial);
#pragma unroll 1
  for (int pass = 0; pass < (std::is_void_v<Middle> ? 1 : 2); ++pass) {
    if constexpr (!std::is_void_v<Middle>) {
      if (pass == 1) run_on_rows<shape, Middle, true, true>(arguments, item, tables, 0, 0, partial);
    }
    rows.begin_forward(along_x, along_x);
    Rows::template last_stage<-1>(along_x, along_x);
    __syncthreads();
    columns.begin_forward(along_y, along_y);
    if constexpr (std::is_void_v<Store>) {
      Columns::template last_stage<-1>(along_y, in_transfer);
    } else {
      Columns::filter_stage(along_y, in_transfer, filter.adjoint != (pass == 1));
      columns.end_inverse(along_y, along_y);
      __syncthreads();
      Rows::template last_stage<1>(along_x, along_x);
      rows.end_inverse(along_x, along_x);
    }
  }
  if constexpr (!std::is_void_v<Store>) run_on_rows<shape, Store, true, false>(arguments, item, tables, 0, 0, partial);
}

}  // namespace maxent::cuda
