#include "solver/choice/stein.hpp"

#include <cmath>
#include <cstdlib>

#include "solver/choice/calibration.hpp"
#include "solver/choice/noise.hpp"
#include "solver/parallel.hpp"
#include "solver/random.hpp"
#include "solver/spectrum.hpp"

namespace maxent {
namespace {

double knob(const char* name, double fallback) {
  const char* v = std::getenv(name);
  return v ? std::atof(v) : fallback;
}
#define epsilon eps_
double eps_ = 0.3;

/// A change of mean 0 and variance epsilon^2 `variance`. With few photons it is what losing some of them at random
/// would do, which never makes a count negative; otherwise it has one size and a random sign.
double probe_at(double variance, double photon, std::uint64_t key) {
  const double loss = epsilon * epsilon / (1 + epsilon * epsilon);
  const double photons = photon > 0 ? variance / (photon * photon) : std::numeric_limits<double>::infinity();
  const double draw = uniform_from(key);
  if (photons * loss > 0.5) return std::copysign(epsilon * std::sqrt(variance), draw - 0.5);
  const double chance = photons * loss;
  return photons > 0 ? photon * (chance - (draw < chance ? 1 : 0)) / std::sqrt((1 - loss) * (1 - chance)) : 0;
}

Image make_probe(const Job& job, const Image& data, Index number) {
  const VarianceLaw law = variance_law(job.settings.noise, job.typical);
  Image probe = job.plane.noise_map ? read_all(*job.plane.noise_map) : Image(data.extent());
  for (Index index = 0; index < volume(data.extent()); ++index) {
    const float datum = data.data()[index];
    float& value = probe.data()[index];
    const double variance =
        job.plane.noise_map ? std::pow(double{sigma_from(value, job.plane.noise_map_kind)}, 2) : law.at(datum);
    const bool is_ordinary = datum < job.settings.noise.saturation.value();
    value = is_ordinary ? static_cast<float>(probe_at(std::max(variance, 0.0), law.slope, (number << 32) + index)) : 0;
  }
  return probe;
}

class SteinJudge final : public Judge {
 public:
  SteinJudge(std::span<const Job> jobs, const std::vector<Patch>& patches)
      : size_(fast_extent(patches.front().box.size)),
        transform_(size_),
        jobs_(2 * patches.size()),
        samples_(patches.size()) {
    in_parallel(std::ssize(patches), [&](Index index) {
      const Patch& patch = patches[index];
      Job job = jobs[patch.plane];
      job.plane = cut_out(job.plane, patch.box);
      job.settings.tiles = {};
      job.settings.tolerance = knob("TTOL", 1) * automatic_tolerance(job.settings, job.typical);
      job.settings.max_iterations = static_cast<int>(knob("TMAX", 1000));
      job.residual = Residual::in_input_units;
      job.company = 64;
      jobs_[2 * index] = job;

      auto probed = std::make_shared<Image>(read_all(*job.plane.data));
      const Image probe = make_probe(job, *probed, index);
      std::ranges::transform(probed->pixels(), probe.pixels(), probed->data(), std::plus());
      job.plane.data = probed;
      jobs_[2 * index + 1] = job;

      Sample& sample = samples_[index];
      sample = {patch.weight, transform_.forward(probe)};
      const Spectrum transfer = transform_.forward(job.instrument.response->kernel);
      const double lambda = knob("LAMBDA", 1e-3);
      for (Index frequency = 0; frequency < std::ssize(transfer); ++frequency) {
        sample.filter.push_back(
            static_cast<float>(transform_.multiplicity(frequency) / (std::norm(transfer[frequency]) + lambda)));
      }
    });
  }

  [[nodiscard]] std::span<const Job> jobs() const override { return jobs_; }

  void score(Trial& trial) const override {
    double chi_squared = 0;
    double count = 0;
    for (std::size_t index = 0; index < samples_.size(); ++index) {
      const Sample& sample = samples_[index];
      const Spectrum plain = transform_.forward(*trial.residuals[2 * index]);
      const Spectrum probed = transform_.forward(*trial.residuals[2 * index + 1]);
      double risk = 0;
      for (std::size_t frequency = 0; frequency < plain.size(); ++frequency) {
        const std::complex<double> residual = plain[frequency];
        const std::complex<double> probe = sample.probe[frequency];
        const std::complex<double> response = probe + residual - std::complex<double>(probed[frequency]);
        risk += sample.filter[frequency] *
                (residual.real() * residual.real() + residual.imag() * residual.imag() +
                 2 / (epsilon * epsilon) * (probe.real() * response.real() + probe.imag() * response.imag()));
      }
      trial.risk += sample.weight * risk;
      const JobSummary& summary = trial.summaries[2 * index];
      chi_squared += sample.weight * summary.data_count * summary.chi2_per_datum;
      count += sample.weight * summary.data_count;
    }
    trial.chi2_per_datum = chi_squared / std::max(count, 1.0);
    if (std::getenv("TRACE"))
      fprintf(stderr, "prior %d alpha %.4g risk %.6g chi2 %.3f its %d %d\n", int(trial.prior), trial.alpha,
              trial.risk / volume(size_) / count, trial.chi2_per_datum, trial.summaries[0].tiles[0].iterations,
              trial.summaries[1].tiles[0].iterations);
  }

 private:
  struct Sample {
    double weight = 1;
    Spectrum probe;
    std::vector<float> filter;  ///< G^2
  };

  Extent size_;
  RealTransform transform_;
  std::vector<Job> jobs_;  ///< for each patch, its data, then its data with the probe
  std::vector<Sample> samples_;
};

}  // namespace

std::unique_ptr<Judge> make_stein_judge(std::span<const Job> jobs, const std::vector<Patch>& patches) {
  eps_ = knob("EPS", 0.3);
  return std::make_unique<SteinJudge>(jobs, patches);
}

}  // namespace maxent
