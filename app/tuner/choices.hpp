// The automatic choices. Making them reads the whole plane and may search for alpha, which is too slow for a slider:
// so a change is first solved with the choices from before it, and then with its own.
#pragma once

#include <list>

#include "app/run/job.hpp"
#include "solver/summary.hpp"

namespace maxent::tuner {

const Problem& problem_of(const run::Job& job, Index plane);
const Plane& plane_of(const run::Job& job, Index plane);

/// What the choices for a plane depend on.
struct Question {
  Question(std::shared_ptr<const run::Job> job, Index plane);

  /// The same, with alpha left to the solver, for this prior or any.
  [[nodiscard]] Question about_alpha(std::optional<Prior> prior) const;

  [[nodiscard]] bool needs_search() const { return !settings.entropy.alpha || !settings.entropy.prior; }
  /// A problem whose summary holds the answer, and which solves next to nothing.
  [[nodiscard]] Problem problem() const;

  std::shared_ptr<const run::Job> job;
  Index plane;
  Settings settings;
  using Identity = std::pair<std::size_t, std::map<std::string_view, config::Value>>;
  Identity identity;
};

struct Choice {
  Settings settings;
  std::vector<std::string> notes;
};

/// The latest answers.
class Choices {
 public:
  void remember(const Question& question, const ProblemSummary& answer);
  [[nodiscard]] std::optional<Choice> find(const Question& question) const;
  /// The alpha that the solver would choose for this prior.
  [[nodiscard]] std::optional<double> automatic_alpha(const Question& question, Prior prior) const;

 private:
  std::list<std::pair<Question::Identity, Choice>> known_;
};

/// `wanted` with what it leaves open taken from `earlier`. Nothing if no earlier alpha applies.
std::optional<Settings> carried_over(Settings wanted, const Settings& earlier);

}  // namespace maxent::tuner
