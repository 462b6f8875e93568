// Batched, unnormalised transforms on cuFFT. cpu::BatchedFft has the same members.
#pragma once

#include <vector>

#include "kernels/cuda/executor.cuh"
#include "kernels/fft_layout.hpp"

namespace maxent::cuda {

/// Holds plans for batches of 1, 2, 4, ... on the executor's stream, with one work area between them. Any other
/// count runs as a sum of those, each on its own part of the batch.
class BatchedFft {
 public:
  BatchedFft(Executor& executor, const FftLayout& layout, int max_batch);
  ~BatchedFft();

  /// Asks cuFFT, on the current card.
  static Index work_bytes(const FftLayout& layout, int max_batch);
  /// A guess that takes no time: one more copy of the spectra.
  static Index likely_work_bytes(const FftLayout& layout, int max_batch) {
    return 8 * layout.spectrum_distance * max_batch;
  }

  void forward(float* images, Complex* spectra, int count) const;
  /// Destroys the spectra.
  void inverse(Complex* spectra, float* images, int count) const;
  void forward(Complex* values, int count) const;
  void inverse(Complex* values, int count) const;

 private:
  struct Rung;
  template <class Run>
  void over_rungs(int count, Run run) const;

  FftLayout layout_;
  Executor::Buffer<char> work_;
  std::vector<Rung> ladder_;
};

}  // namespace maxent::cuda
