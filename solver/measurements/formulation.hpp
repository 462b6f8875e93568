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
  /// Makes the choices that need solves of their own. Unlike `calibrate`, it runs for one problem at a time.
  virtual void pilot(Scheduler& /*scheduler*/, const JobListener& /*listener*/) {}
  /// The priors worth trying when none is given.
  [[nodiscard]] virtual std::vector<Prior> priors() const {
    if (least_curvature() >= 1) return {Prior::curvature};
    return {Prior::gradient, Prior::curvature};
  }
  [[nodiscard]] virtual double least_curvature() const { return 0; }
  [[nodiscard]] virtual std::unique_ptr<Judge> make_judge() const = 0;
  /// After the jobs are solved: writes whatever they did not, and adds the planes and any notes to the summary.
  virtual void conclude(std::span<const JobSummary> solved, ProblemSummary& summary) = 0;

  /// With the settings as they now stand.
  [[nodiscard]] std::vector<Job> jobs() const {
    std::vector<Job> all = patterns;
    for (Job& job : all) {
      job.settings = settings;
      // A signed plane that is far stronger than the others converges relative to its own size.
      const double own_size = job.typical.mean_absolute_light;
      job.typical = typical;
      job.typical.mean_absolute_light = std::max(own_size, typical.mean_absolute_light);
      job.company = std::ssize(all);
      if (job.settings.noise.sigma) *job.settings.noise.sigma *= noise_scale;
      if (!job.settings.entropy.default_level && !job.plane.default_model)
        job.settings.entropy.default_level = flat_default;
    }
    return all;
  }

  Settings settings;

 protected:
  Typical typical;
  std::vector<Job> patterns;  ///< each has its plane and instrument from the start
  /// A normal operator is scaled so that its largest eigenvalue is 1, and the noise with it.
  double noise_scale = 1;
  std::optional<double> flat_default;  ///< in place of the smoothed data
};

/// The problem is valid, and outlives the formulation.
std::unique_ptr<Formulation> formulate_blur(const Problem& problem, Instruments& instruments);
std::unique_ptr<Formulation> formulate_dirty_image(const Problem& problem);
std::unique_ptr<Formulation> formulate_fourier(const Problem& problem);

}  // namespace maxent
