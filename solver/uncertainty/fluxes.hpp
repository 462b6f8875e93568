// The flux in each region of a label image, and its error from the scatter over perturbed solves.
#pragma once

#include <map>
#include <mutex>

#include "solver/summary.hpp"
#include "solver/uncertainty/perturbation.hpp"

namespace maxent {

/// Sums the pixels that it is given, by their label.
class RegionSums final : public Sink {
 public:
  struct Sum {
    double flux = 0;
    Index pixels = 0;
  };

  explicit RegionSums(SourcePointer labels) : labels_(std::move(labels)) {}
  void write(const Box& box, const float* pixels, const Pitch& pitch) override;
  [[nodiscard]] std::map<Index, Sum> totals() const;

 private:
  SourcePointer labels_;
  std::mutex mutex_;
  std::map<Extent, std::map<Index, Sum>> by_box_;  ///< added up in this order, so that the bits repeat
};

/// `labels` are on the output's grid, which has `factor` pixels to each of the plane's.
std::vector<RegionFlux> region_fluxes(const RegionSums& result, std::span<const std::map<Index, RegionSums::Sum>> draws,
                                      const Plane& plane, const Perturbation& perturbation, const Source& labels,
                                      const Extent& factor);

}  // namespace maxent
