#include "app/run/words.hpp"

#include <fmt/format.h>

#include <cmath>

#include "app/config/write.hpp"
#include "app/formats/text.hpp"
#include "app/run/settings.hpp"

namespace maxent::run {
namespace {

/// Of many channels or planes, only the first have lines of their own; the report has all.
constexpr std::size_t most_listed = 8;

std::string counted(Index count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string sides(const Extent& extent, const Layout& layout) {
  return fmt::format("{}", fmt::join(extent.begin() + (layout.has_volumes() ? 0 : 1), extent.end(), " x "));
}

std::string line(std::string_view name, std::string_view text) {
  return fmt::format("{:<9}{}\n", name, formats::printable(text));
}

std::string describe_input(const Job& job) {
  const Layout& layout = job.input.layout;
  const bool is_linear = job.input.encoding.curve == formats::Encoding::Curve::linear;
  return fmt::format(
      "{} of {} ({}), {}", counted(layout.plane_count(), layout.has_volumes() ? "volume" : "plane"),
      sides(layout.extent(), layout), layout.axes(),
      is_linear ? "taken as linear" : job.input.encoding.name() + ", made linear for the solve and encoded again");
}

std::string describe_noise(const NoiseSettings& noise) {
  std::string text = noise.model == NoiseModel::poisson ? "Poisson" : "Gaussian";
  if (noise.model != NoiseModel::poisson && !noise.sigma) text += ", from the map";
  for (const auto& [name, value] :
       {std::pair{"sigma", noise.sigma}, std::pair{"gain", noise.gain}, std::pair{"offset", noise.offset},
        std::pair{"read noise", noise.read_noise}, std::pair{"saturated at", noise.saturation}}) {
    if (value && std::isfinite(*value)) text += fmt::format(", {} {:.5g}", name, *value);
  }
  return text;
}

std::string describe_solve(const Summary& summary) {
  Index tiles = 0;
  Index unconverged = 0;
  int most = 0;
  for (const ProblemSummary& problem : summary.problems) {
    for (const PlaneSummary& plane : problem.planes) {
      for (const TileSummary& tile : plane.tiles) {
        ++tiles;
        unconverged += tile.converged ? 0 : 1;
        most = std::max(most, tile.iterations);
      }
    }
  }
  return fmt::format("{}, up to {}, {:.2f} s on {}; {}", counted(tiles, "tile"), counted(most, "iteration"),
                     summary.solve_seconds, summary.device,
                     unconverged == 0 ? "converged" : fmt::format("{} NOT converged", counted(unconverged, "tile")));
}

}  // namespace

std::string describe_fit(const ProblemSummary& problem) {
  const EntropySettings& entropy = problem.used.entropy;
  double chi2 = 0;
  for (const PlaneSummary& plane : problem.planes) chi2 += plane.chi2_per_datum;
  std::string text = entropy.is_complex == true ? "complex " : entropy.is_signed == true ? "signed " : "";
  if (entropy.prior) text += fmt::format("{} entropy, ", name_of(*entropy.prior));
  if (entropy.alpha) text += fmt::format("alpha {:.3g}, ", *entropy.alpha);
  return text + fmt::format("chi-squared {:.3g} a datum", chi2 / static_cast<double>(problem.planes.size()));
}

std::string summary_text(const Job& job, const Outcome& outcome) {
  std::string text = line("Input", describe_input(job));
  for (Index plane = 0; plane < std::ssize(job.places); ++plane) {
    const Job::Place& place = job.places[plane];
    if (place.plane != 0 || place.problem >= most_listed) continue;
    const ProblemSummary& problem = outcome.summary.problems[place.problem];
    const std::string prefix = job.problems.size() > 1 ? job.label(plane) + ": " : "";
    text += line("Noise", prefix + describe_noise(problem.used.noise)) + line("Fit", prefix + describe_fit(problem));
  }
  if (job.problems.size() > most_listed)
    text += line("", fmt::format("and {} more", job.problems.size() - most_listed));
  return text + line("Solve", describe_solve(outcome.summary));
}

std::string plan_text(const Job& job, std::span<const Plan> plans) {
  const Layout& layout = job.input.layout;
  std::vector<Settings> settings;
  settings.reserve(plans.size());
  Index tiles = 0;
  for (std::size_t n = 0; n < plans.size(); ++n) {
    settings.push_back(job.problems[n].settings);
    settings.back().tiles.size = plans[n].owned;
    tiles += plans[n].tiles;
  }
  const Plan& plan = *std::ranges::max_element(plans, {}, &Plan::memory_bytes);
  std::string text = config::to_yaml(resolved_config(job, settings, plan.device));
  text += "\n# " + line("Input", describe_input(job));
  text += "# " + line("Tiles", fmt::format("{}, each owning {} with a halo of {}; {} in memory at once", tiles,
                                           sides(plan.owned, layout), sides(plan.halo, layout), plan.slots));
  text += "# " + line("Fields", fmt::format("{}, convolved by {}", sides(plan.field, layout), plan.convolution));
  text += "# " + line("Memory", fmt::format("{:.1f} MB on {} ({} bytes)", static_cast<double>(plan.memory_bytes) / 1e6,
                                            plan.device, plan.memory_bytes));
  return text;
}

}  // namespace maxent::run
