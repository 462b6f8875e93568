// What a solve did for one job: as a config that repeats it, and as a JSON report.
#pragma once

#include "app/run/job.hpp"
#include "solver/summary.hpp"

namespace maxent::run {

struct Outcome {
  Summary summary;
  config::Config resolved;  ///< with every automatic choice filled in
  bool converged = false;
  std::vector<std::string> notes;  ///< from the reader and the solver

  [[nodiscard]] const PlaneSummary& plane(const Job::Place& place) const {
    return summary.problems[place.problem].planes[place.plane];
  }
};

/// `summary.problems` are those of this job, in its order.
Outcome outcome_of(const Job& job, Summary summary);

/// The job's config with `used`, one for each of its problems, in place of whatever it left open. Where channels or
/// planes differ, a key becomes a list.
config::Config resolved_config(const Job& job, std::span<const Settings> used, const std::string& device);

/// One value if all planes agree, else one a channel if that says it all, else one a plane.
std::vector<config::Value> shortest_list(std::vector<config::Value> by_plane, const Layout& layout);

struct FileSeconds {
  double read = 0;
  double write = 0;
};
std::string report_json(const Job& job, const Outcome& outcome, const FileSeconds& seconds);

}  // namespace maxent::run
