#include "app/tuner/solution.hpp"

#include "app/run/settings.hpp"
#include "app/tuner/region.hpp"

namespace maxent::tuner {

Box Solution::region_around(const Box& visible) const {
  return has_tiles() ? region_for(visible, frame()) : Box{{}, frame()};
}

bool Solution::covers(const Box& box) const {
  if (is_wide(box)) return overview && contains(*overview, box);
  return std::ranges::any_of(solved, [&](const Box& done) { return contains(done, box); });
}

bool Solution::has_hidden_planes() const { return problem_of(*job, planes.front()).planes.size() > planes.size(); }

void Solution::forget_solved() {
  solved.clear();
  overview.reset();
}

void Solution::show(std::vector<Index> shown, const Choices& choices) {
  const bool keeps_choice =
      !planes.empty() && job->places[planes.front()].problem == job->places[shown.front()].problem;
  planes = std::move(shown);
  for (auto* layers : {&images, &residuals}) {
    layers->resize(planes.size());
    for (auto& layer : *layers) layer = std::make_shared<Layer>(frame());
  }
  forget_solved();
  if (!keeps_choice) choice = choices.find(question());
  is_provisional = (keeps_choice && is_provisional) || has_hidden_planes();
}

void Solution::change(std::shared_ptr<const run::Job> changed, const Choices& choices) {
  job = std::move(changed);
  forget_solved();
  const Question asked = question();
  std::optional<Choice> own = choices.find(asked);
  is_provisional = !own || has_hidden_planes();
  const auto carried = own || !choice ? std::nullopt : carried_over(asked.settings, choice->settings);
  choice = carried ? Choice{*carried} : std::move(own);
}

void Solution::settle(Choice own) {
  const auto values = [&](const Settings& settings) { return run::config_values(settings, job->input.layout); };
  if (!choice || has_hidden_planes() || values(choice->settings) != values(own.settings)) forget_solved();
  choice = std::move(own);
  is_provisional = false;
}

Solution Solution::with_own_layers() const {
  Solution copy = *this;
  for (auto* layers : {&copy.images, &copy.residuals}) {
    for (auto& layer : *layers) layer = std::make_shared<Layer>(*layer);
  }
  return copy;
}

Problem Solution::shown_problem(const Box& region) const {
  Problem problem{choice.value().settings};
  for (std::size_t colour = 0; colour < planes.size(); ++colour) {
    Plane& plane = problem.planes.emplace_back(plane_of(*job, planes[colour]));
    plane.region = region;
    plane.start = images[colour];
  }
  return problem;
}

Problem Solution::begin(const Box& region) {
  const Box held = held_around(region, frame());
  for (Box& done : solved) done = intersection(done, held);
  std::erase_if(solved, [](const Box& done) { return volume(done.size) == 0; });
  if (is_wide(region)) overview.reset();

  Problem problem = shown_problem(region);
  for (std::size_t colour = 0; colour < planes.size(); ++colour) {
    images[colour]->prepare(held, region);
    residuals[colour]->prepare(held, region);
    problem.planes[colour].image = images[colour];
    problem.planes[colour].residual = residuals[colour];
  }
  if (is_provisional) return problem;

  // The solver takes its scales from all planes of a problem, so the hidden ones join in, with one pixel each.
  Problem whole = question().problem();
  whole.settings = problem.settings;
  for (std::size_t colour = 0; colour < planes.size(); ++colour) {
    whole.planes[job->places[planes[colour]].plane] = problem.planes[colour];
  }
  return whole;
}

void Solution::finish(const Box& region) {
  if (is_wide(region)) overview = region;
  const Box done = intersection(region, held_around(region, frame()));
  std::erase_if(solved, [&](const Box& earlier) { return contains(done, earlier); });
  solved.push_back(done);
}

}  // namespace maxent::tuner
