// A config with its inputs loaded, as problems for the solver. The steps of a reconstruction are:
//   Solver solver(resources_of(config));
//   Files files(config);
//   Job job = load_job(config, files);
//   check_outputs(job);
//   Results results(job, files);
//   const Summary summary = solver.reconstruct(job.problems);
//   const Outcome outcome = outcome_of(job, summary);
//   write_outputs(job, results, outcome, read_seconds);
#pragma once

#include "app/run/input.hpp"

namespace maxent::run {

struct Job {
  config::Config config;
  Input input;
  std::vector<Problem> problems;  ///< one for each set of planes that share their automatic choices

  struct Place {
    std::size_t problem = 0;
    std::size_t plane = 0;
  };
  std::vector<Place> places;  ///< where each plane of the layout is in `problems`

  [[nodiscard]] Plane& plane(Index number) { return problems[places[number].problem].planes[places[number].plane]; }
  /// Names the problem that a plane starts, such as "c 1".
  [[nodiscard]] std::string label(Index first_plane) const;
};

/// Throws InputError for all that is wrong with the inputs, or with the settings for them. Planes have no sinks yet.
Job load_job(config::Config config, Files& files);

}  // namespace maxent::run
