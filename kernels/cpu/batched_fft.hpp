// Batched, unnormalised transforms on FFTW. cuda::BatchedFft has the same members.
#pragma once

#include "kernels/cpu/executor.hpp"
#include "kernels/fft_layout.hpp"

namespace maxent::cpu {

/// Pointers are aligned to 16 bytes, and so are the layout's distances.
class BatchedFft {
 public:
  BatchedFft(Executor& executor, const FftLayout& layout, int max_batch);
  ~BatchedFft();
  BatchedFft(const BatchedFft&) = delete;
  BatchedFft& operator=(const BatchedFft&) = delete;

  static Index work_bytes(const FftLayout& /*layout*/, int /*max_batch*/) { return 0; }
  static Index likely_work_bytes(const FftLayout& /*layout*/, int /*max_batch*/) { return 0; }

  void forward(float* images, Complex* spectra, int count) const;
  /// Destroys the spectra.
  void inverse(Complex* spectra, float* images, int count) const;
  void forward(Complex* values, int count) const;
  void inverse(Complex* values, int count) const;

 private:
  struct Plans;
  FftLayout layout_;
  int threads_;
  std::unique_ptr<Plans> plans_;
};

}  // namespace maxent::cpu
