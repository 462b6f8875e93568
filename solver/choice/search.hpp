// The automatic choice of prior and alpha: trial solves on a sample, a round of them at a time.
#pragma once

#include <functional>

#include "solver/job.hpp"

namespace maxent {

/// Estimates of risk hold for a solve that is cut short too, and by then the ranking is settled.
inline constexpr int trial_iterations = 300;

struct Trial {
  Prior prior = Prior::pixel;
  double alpha = 0;
  std::vector<std::shared_ptr<Image>> images, residuals;  ///< one for each of the judge's jobs
  std::vector<JobSummary> summaries;
  double risk = 0;       ///< steady enough to compare values of alpha
  double fine_risk = 0;  ///< noisier, but sees the fine detail in which priors differ
  double chi2_per_datum = 0;
};

/// Knows which jobs to try each candidate on, and how good the outcome is.
class Judge {
 public:
  virtual ~Judge() = default;
  /// They lack a prior, an alpha and sinks.
  [[nodiscard]] virtual std::span<const Job> jobs() const = 0;
  /// Whether chi-squared is near 1 for a good fit.
  [[nodiscard]] virtual bool knows_noise() const { return false; }
  /// Sees one solved trial, before any is scored.
  virtual void learn_from(const Trial& /*trial*/) {}
  /// Sets the trial's risks, which estimate its squared error up to a constant, and its `chi2_per_datum`.
  virtual void score(Trial& trial) const = 0;
};

/// One problem's choice.
struct Search {
  Settings* settings = nullptr;  ///< gets the prior and alpha
  std::function<std::unique_ptr<Judge>()> make_judge;
  Index sample_pixels = 0;
  std::vector<Prior> priors;
  std::vector<std::string>* notes = nullptr;
  double least_curvature = 0;  ///< from 0 to 1: how far from `gradient` towards `curvature` the choice must lie
};

/// The trials of all searches share each round's batch.
void run_searches(Scheduler& scheduler, std::span<const Search> searches, const JobListener& listener);

}  // namespace maxent
