// All that the page shows, as data.
#pragma once

#include "app/tuner/solution.hpp"
#include "solver/solver.hpp"

namespace maxent::tuner {

enum class Activity : std::uint8_t { idle, waiting, choosing, solving, comparing, marking, completing, exporting };

/// The tiles of the latest solve.
struct Convergence {
  Box region;
  std::map<Extent, std::pair<TileSummary, bool>> tiles;  ///< by origin, each with whether it has finished
  std::map<int, double> worst_distances;                 ///< of running tiles from the optimum, by iteration
  std::pair<int, double> end;                            ///< the same for the slowest tile that has converged
};

/// The middle of the view at neighbouring alphas.
struct Strip {
  struct Trial {
    double alpha = 0;
    double chi2_per_datum = 0;
    std::vector<std::shared_ptr<Layer>> images;
  };
  Index revision = 0;
  Index plane = 0;
  Box box;
  std::vector<Trial> trials;
};

struct Fit {
  double chi2_per_datum = 0;
  int iterations = 0;
  bool converged = false;
  double seconds = 0;
  double beam_pixels = 1;  ///< a dirty image is flux a beam of this area, and its result is flux a pixel
  std::vector<std::string> notes;
};

struct Export {
  enum class Stage : std::uint8_t { none, running, done, failed };
  Stage stage = Stage::none;
  std::vector<std::string> messages;
};

struct State {
  Index version = 0;   ///< counts every change to this state
  Index revision = 0;  ///< counts changes to the settings
  Index drawn = -1;    ///< the latest revision of which there are pixels
  Index picture = 0;   ///< counts changes to the pixels

  Box visible;
  Solution current;
  std::optional<Solution> pinned;
  std::optional<config::Config> saved;  ///< what the job's file says

  std::string device;
  Activity activity = Activity::waiting;
  Progress progress;
  std::optional<Fit> fit;
  std::optional<double> automatic_alpha;
  std::shared_ptr<const Strip> strip;
  Export exported;

  struct Failure {
    std::string key;  ///< of the change that was undone, if any
    std::string message;
  };
  std::optional<Failure> failure;
};

}  // namespace maxent::tuner
