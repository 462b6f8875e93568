// Fourier samples as jobs.
#pragma once

#include "solver/job.hpp"
#include "solver/measurements/fourier_samples.hpp"

namespace maxent {

/// Poses samples as jobs with a normal operator. Consecutive ones with one mask and no sensitivities share a response.
class FourierPoser {
 public:
  /// `gain` is the largest root sum of squares of the sensitivities. A positive image starts from at least `least`.
  FourierPoser(int components, double gain, std::optional<float> least)
      : components_(components), gain_(gain), least_(least) {}

  [[nodiscard]] double gain() const { return gain_; }

  /// Sets the job's data, start and instrument.
  void pose(const FourierSamples& samples, Job& job);

 private:
  int components_;
  double gain_;
  std::optional<float> least_;
  ResponsePointer last_;
};

}  // namespace maxent
