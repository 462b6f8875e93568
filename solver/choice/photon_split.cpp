#include "solver/choice/photon_split.hpp"

#include <cmath>

#include "solver/random.hpp"

namespace maxent {
namespace {

constexpr double held_out_share = 0.2;

/// Binomial. Past a hundred photons, a random sign on the standard deviation serves as well.
double photons_held_out(double photons, std::uint64_t key) {
  constexpr int most_drawn = 100;
  if (photons > most_drawn) {
    const double deviation = std::sqrt(photons * held_out_share * (1 - held_out_share));
    return photons * held_out_share + std::copysign(deviation, uniform_from(key << 7) - 0.5);
  }
  int held = 0;
  for (int photon = 0; photon + 0.5 < photons; ++photon)
    held += uniform_from((key << 7) + photon) < held_out_share ? 1 : 0;
  return held;
}

class PhotonSplitJudge final : public Judge {
 public:
  PhotonSplitJudge(std::span<const Job> jobs, const std::vector<Patch>& patches)
      : patches_(patches),
        gain_(jobs.front().settings.noise.gain.value()),
        offset_(jobs.front().settings.noise.offset.value()) {
    std::uint64_t key = 0;
    for (const Patch& patch : patches) {
      Job& job = jobs_.emplace_back(job_for_patch(jobs, patch));
      const auto kept = kept_.emplace_back(std::make_shared<Image>(read_all(*job.plane.data)));
      Image& held = held_.emplace_back(kept->extent());
      for_each_pixel(held.extent(), [&](const Extent& at) {
        const double photons = gain_ * ((*kept)(at)-offset_);
        held(at) = static_cast<float>(photons_held_out(photons, key++));
        (*kept)(at) = static_cast<float>(offset_ + (photons - held(at)) / (1 - held_out_share) / gain_);
      });
      job.plane.data = kept;
    }
  }

  [[nodiscard]] std::span<const Job> jobs() const override { return jobs_; }

  void score(Trial& trial) const override {
    for (std::size_t index = 0; index < jobs_.size(); ++index) {
      for_each_pixel(held_[index].extent(), [&](const Extent& at) {
        const double model = gain_ * ((*kept_[index])(at) - (*trial.residuals[index])(at)-offset_);
        if (std::isnan(model)) return;
        trial.risk +=
            patches_[index].weight * (held_out_share * model - held_[index](at) * std::log(std::max(model, 1e-4)));
      });
    }
    trial.fine_risk = trial.risk;
    trial.chi2_per_datum = chi_squared_over(patches_, trial.summaries);
  }

 private:
  std::vector<Patch> patches_;
  double gain_, offset_;
  std::vector<Job> jobs_;
  std::vector<std::shared_ptr<Image>> kept_;  ///< scaled up to the full exposure
  std::vector<Image> held_;                   ///< in photons
};

}  // namespace

bool are_sparse_counts(const NoiseSettings& noise, const Typical& typical) {
  if (noise.model != NoiseModel::poisson || noise.read_noise != 0) return false;
  const double mean = typical.mean_light * typical.exposure + typical.background;
  return noise.gain.value() * (mean - noise.offset.value()) < 2;
}

std::unique_ptr<Judge> make_photon_split_judge(std::span<const Job> jobs, const std::vector<Patch>& patches) {
  return std::make_unique<PhotonSplitJudge>(jobs, patches);
}

}  // namespace maxent
