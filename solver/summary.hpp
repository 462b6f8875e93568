// What the solver did, as data.
#pragma once

#include <string>
#include <vector>

#include "solver/problem.hpp"

namespace maxent {

struct TileSummary {
  Box owned;
  int iterations = 0;
  bool converged = false;
  double distance = 0;  ///< estimated relative RMS distance from the optimum
};

/// The elliptical Gaussian that fits a dirty beam's main lobe: FWHM in pixels, and the major axis' angle from +y
/// towards +x in radians.
struct CleanBeam {
  double major = 0, minor = 0, angle = 0;
};

struct RegionFlux {
  Index label = 0;
  double pixels = 0;  ///< its area, in data pixels
  double flux = 0;    ///< the mean of the image over the region, times that area
  double error = 0;   ///< the flux's standard deviation
};

struct PlaneSummary {
  double chi2_per_datum = 0;
  std::vector<TileSummary> tiles;
  std::optional<CleanBeam> clean_beam;
  std::vector<RegionFlux> regions;
};

struct ProblemSummary {
  /// The settings with the automatic choices filled in: given again, they give the same image. Keys that do not
  /// apply stay empty, as do `sigma` beside a noise map and `default_level` for the smoothed data.
  Settings used;
  std::vector<PlaneSummary> planes;
  bool converged = false;
  std::vector<std::string> notes;  ///< plain sentences for the user: a poor fit, a slow plan, a tile not converged
};

struct Summary {
  std::string device;        ///< "cpu" or "cuda:N"
  double setup_seconds = 0;  ///< device start-up, allocation and FFT planning
  double solve_seconds = 0;  ///< all the rest
  Index memory_bytes = 0;    ///< the most device memory, or working memory on the CPU, held at once
  std::vector<ProblemSummary> problems;
};

/// How a problem would be tiled, and what that needs.
struct Plan {
  std::string device;
  std::string convolution;  ///< the kernels that would run, such as "cuFFT"
  Extent owned{};           ///< the part of the frame that a tile owns
  Extent halo{};
  Extent field{};   ///< the size of its transforms
  Index tiles = 0;  ///< over all planes
  Index slots = 0;  ///< tiles in memory at once
  Index memory_bytes = 0;
};

}  // namespace maxent
