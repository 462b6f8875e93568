// A user's problem in the solver's terms. Each kind of measurement has its own way there and back.
#pragma once

#include "solver/choice/search.hpp"
#include "solver/measurements/instruments.hpp"

namespace maxent {

class Formulation {
 public:
  virtual ~Formulation() = default;

  /// Looks at the data, and makes every choice in `settings` but the prior and alpha.
  virtual void calibrate() = 0;
  /// The priors worth trying when none is given.
  [[nodiscard]] virtual std::vector<Prior> priors() const { return {Prior::gradient, Prior::curvature}; }
  [[nodiscard]] virtual std::unique_ptr<Judge> make_judge() const = 0;
  /// After the jobs are solved: writes whatever they did not, and adds the planes and any notes to the summary.
  virtual void conclude(std::span<const JobSummary> solved, ProblemSummary& summary) = 0;

  /// One for each plane, with the settings as they now stand.
  [[nodiscard]] std::vector<Job> jobs() const {
    std::vector<Job> all = patterns;
    for (Job& job : all) {
      job.settings = settings;
      job.typical = typical;
      job.company = std::ssize(all);
    }
    return all;
  }

  Settings settings;

 protected:
  Typical typical;
  std::vector<Job> patterns;  ///< each has its plane and instrument from the start
};

/// The problem is valid, and outlives the formulation.
std::unique_ptr<Formulation> formulate_blur(const Problem& problem, Instruments& instruments);

}  // namespace maxent
