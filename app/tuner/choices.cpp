#include "app/tuner/choices.hpp"

#include "app/run/settings.hpp"
#include "app/tuner/controls.hpp"

namespace maxent::tuner {

const Problem& problem_of(const run::Job& job, Index plane) { return job.problems[job.places[plane].problem]; }

const Plane& plane_of(const run::Job& job, Index plane) {
  return problem_of(job, plane).planes[job.places[plane].plane];
}

Question::Question(std::shared_ptr<const run::Job> asked, Index asked_plane)
    : job(std::move(asked)), plane(asked_plane), settings(problem_of(*job, plane).settings) {
  identity.first = job->places[plane].problem;
  for (const config::Key& key : control_schema().keys) identity.second[key.name] = value_for(*job, key.name, plane);
  // No other choice depends on the value of alpha, unless priors are compared at it.
  if (!needs_search()) identity.second.erase("entropy.alpha");
}

Question Question::about_alpha(std::optional<Prior> prior) const {
  Question other = *this;
  other.settings.entropy.alpha.reset();
  other.settings.entropy.alpha_rule = AlphaRule::least_risk;
  other.settings.entropy.prior = prior;
  other.identity.second["entropy.alpha"] = std::string("auto");
  other.identity.second["entropy.prior"] = std::string(prior ? run::name_of(*prior) : "auto");
  return other;
}

Problem Question::problem() const {
  Problem asked{settings, problem_of(*job, plane).planes};
  for (Plane& one : asked.planes) one.region = Box{{}, {1, 1, 1}};
  if (!needs_search()) asked.settings.max_iterations = 1;
  return asked;
}

void Choices::remember(const Question& question, const ProblemSummary& answer) {
  constexpr std::size_t most_known = 256;
  Choice choice{answer.used};
  choice.settings.max_iterations = question.settings.max_iterations;
  if (question.needs_search()) choice.notes = answer.notes;
  known_.emplace_front(question.identity, std::move(choice));
  if (known_.size() > most_known) known_.pop_back();
}

std::optional<Choice> Choices::find(const Question& question) const {
  const auto found = std::ranges::find(known_, question.identity, &decltype(known_)::value_type::first);
  if (found == known_.end()) return std::nullopt;
  Choice choice = found->second;
  if (question.settings.entropy.alpha) choice.settings.entropy.alpha = question.settings.entropy.alpha;
  return choice;
}

std::optional<double> Choices::automatic_alpha(const Question& question, Prior prior) const {
  for (const std::optional<Prior> asked : {std::optional(prior), std::optional<Prior>()}) {
    const auto choice = find(question.about_alpha(asked));
    if (choice && choice->settings.entropy.prior == prior) return choice->settings.entropy.alpha;
  }
  return std::nullopt;
}

std::optional<Settings> carried_over(Settings wanted, const Settings& earlier) {
  const auto fill = [](auto& open, const auto& known) {
    if (!open) open = known;
  };
  EntropySettings& entropy = wanted.entropy;
  fill(entropy.prior, entropy.default_level ? Prior::pixel : earlier.entropy.prior);
  // Each prior has its own scale of alpha.
  if (entropy.prior == earlier.entropy.prior) fill(entropy.alpha, earlier.entropy.alpha);
  if (!entropy.alpha) return std::nullopt;
  fill(wanted.tolerance, earlier.tolerance);
  if (!entropy.is_signed && !entropy.floor) {
    entropy.is_signed = earlier.entropy.is_signed;
    entropy.floor = earlier.entropy.floor;
  }

  NoiseSettings& noise = wanted.noise;
  fill(noise.saturation, earlier.noise.saturation);
  const auto implied = noise.sigma                      ? NoiseModel::gaussian
                       : noise.gain || noise.read_noise ? NoiseModel::poisson
                                                        : earlier.noise.model;
  if ((noise.model ? noise.model : implied) != earlier.noise.model) return wanted;
  noise.model = earlier.noise.model;
  for (const auto number :
       {&NoiseSettings::sigma, &NoiseSettings::gain, &NoiseSettings::offset, &NoiseSettings::read_noise}) {
    fill(noise.*number, earlier.noise.*number);
  }
  return wanted;
}

}  // namespace maxent::tuner
