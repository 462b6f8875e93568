// The sample on which trial values are solved: the whole problem if it is small, and otherwise a few patches of it.
#pragma once

#include "solver/job.hpp"

namespace maxent {

/// The most pixels in a sample.
inline constexpr Index sample_pixels = 160'000;

struct Patch : Block {
  double weight = 1;  ///< how many such patches it stands for
};

/// Rough parts of an image hold most of its error, so they are likelier to be drawn, and then weigh less. `halo`
/// sets the least useful size. The sample depends on neither the device nor the tiling.
std::vector<Patch> choose_patches(std::span<const Plane> planes, std::span<const BlockStatistics> blocks,
                                  const Extent& halo);

/// The patch as a job of its own, in memory and with no sinks. Its data are NaN wherever nothing was measured.
Job job_for_patch(std::span<const Job> jobs, const Patch& patch);

/// Chi-squared a datum, for the whole problem. Each patch has the same number of summaries, and its first counts.
double chi_squared_over(std::span<const Patch> patches, std::span<const JobSummary> summaries);

}  // namespace maxent
