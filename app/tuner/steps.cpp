// What the solver's thread does, most wanted first.
#include <cmath>
#include <numbers>

#include "app/run/results.hpp"
#include "app/tuner/region.hpp"
#include "app/tuner/session.hpp"
#include "solver/stopwatch.hpp"

namespace maxent::tuner {
namespace {

using namespace std::chrono_literals;

/// Work that the view does not need waits this long after a change or its picture, so that it never stands in the way
/// of a drag.
constexpr auto pause = 250ms;
constexpr auto news_interval = 100ms;

/// A view that takes longer than this gets a rough picture of its middle first.
constexpr double patience_seconds = 0.2;
constexpr int glimpse_iterations = 20;
constexpr Index glimpse_side_on_cpu = 384;
constexpr Index glimpse_side_on_gpu = 2048;

constexpr Index strip_side = 128;
constexpr int strip_reach = 3;  ///< trials on each side of the present alpha; the last is a factor of 10 away

/// Gives up a lock for a scope.
class Unlocked {
 public:
  explicit Unlocked(std::unique_lock<std::mutex>& lock) : lock_(lock) { lock_.unlock(); }
  Unlocked(const Unlocked&) = delete;
  ~Unlocked() { lock_.lock(); }

 private:
  std::unique_lock<std::mutex>& lock_;
};

/// The solver asks whether to stop only between iterations, and not while it scans a whole plane.
class Interruptible final : public Source {
 public:
  Interruptible(SourcePointer source, const std::atomic<bool>& stop) : source_(std::move(source)), stop_(stop) {}
  [[nodiscard]] Extent extent() const override { return source_->extent(); }
  void read(const Box& box, float* pixels, const Pitch& pitch) const override {
    if (stop_) throw Cancelled();
    source_->read(box, pixels, pitch);
  }

 private:
  SourcePointer source_;
  const std::atomic<bool>& stop_;
};

/// The mean chi-squared and the most iterations of the planes that are shown.
Fit fit_of(const Problem& problem, const ProblemSummary& summary) {
  Fit fit{.converged = summary.converged, .notes = summary.notes};
  double shown = 0;
  for (std::size_t plane = 0; plane < problem.planes.size(); ++plane) {
    if (!problem.planes[plane].image) continue;
    ++shown;
    if (const auto& beam = summary.planes[plane].clean_beam) {
      fit.beam_pixels = std::numbers::pi / (4 * std::numbers::ln2) * beam->major * beam->minor;
    }
    fit.chi2_per_datum += summary.planes[plane].chi2_per_datum;
    for (const TileSummary& tile : summary.planes[plane].tiles)
      fit.iterations = std::max(fit.iterations, tile.iterations);
  }
  fit.chi2_per_datum /= shown;
  return fit;
}

}  // namespace

void Session::work() {
  Lock lock(mutex_);
  const auto rest_as = [&](Activity activity) {
    if (std::exchange(state_.activity, activity) != activity) publish();
  };
  while (!is_closing_) {
    is_interrupted_ = false;
    try {
      if (take_urgent_step(lock)) continue;
      if (Clock::now() < last_touch_ + pause) {
        rest_as(Activity::waiting);
        changed_.wait_until(lock, last_touch_ + pause);
      } else if (!take_leisurely_step(lock)) {
        rest_as(Activity::idle);
        changed_.wait(lock);
      }
    } catch (const Cancelled&) {
      continue;
    } catch (const std::exception& error) {
      if (!is_interrupted_) give_up(error.what());
    }
  }
}

bool Session::take_urgent_step(Lock& lock) {
  Solution& current = state_.current;
  if (to_export_) {
    export_result(lock);
  } else if (is_stuck_) {
    return false;
  } else if (!current.choice) {
    current.settle(choose(lock, Activity::choosing, current.question()));
  } else if (!current.covers(state_.visible)) {
    const Box region = current.region_around(state_.visible);
    const bool is_slow = seconds_a_pixel_ * static_cast<double>(volume(region.size)) > patience_seconds;
    if (is_slow && current.has_tiles() && !is_wide(region) && !std::exchange(has_glimpsed_, true)) {
      glimpse(lock);
    } else {
      solve_region(lock, Activity::solving, region);
    }
  } else if (state_.pinned && !state_.pinned->covers(state_.visible)) {
    solve_pinned(lock);
  } else {
    return false;
  }
  return true;
}

bool Session::take_leisurely_step(Lock& lock) {
  if (is_stuck_) return false;
  Solution& current = state_.current;
  const Question question = current.question();
  if (current.is_provisional) {
    current.settle(choose(lock, Activity::choosing, question));
    if (!current.covers(state_.visible)) state_.strip.reset();
    publish();
    return true;
  }
  const Prior prior = current.choice->settings.entropy.prior.value();
  const std::optional<double> automatic = choices_.automatic_alpha(question, prior);
  if (automatic) state_.automatic_alpha = automatic;

  const Box middle = middle_of(state_.visible, strip_side);
  const Box whole{{}, current.frame()};
  const Strip* strip = state_.strip.get();
  if (strip == nullptr || strip->revision != state_.revision || strip->plane != current.planes.front() ||
      strip->box != middle) {
    solve_strip(lock, middle);
  } else if (!automatic) {
    choose(lock, Activity::marking, question.about_alpha(prior));
  } else if (!is_wide(whole) && !current.covers(whole)) {
    solve_region(lock, Activity::completing, whole);
  } else {
    return false;
  }
  return true;
}

/// Settings that gave no picture are undone. After any other failure the session waits for the next change.
void Session::give_up(const std::string& message) {
  const bool can_undo = last_good_ && last_good_ != state_.current.job;
  state_.failure = {can_undo ? last_key_ : "", message};
  is_stuck_ = !can_undo;
  if (can_undo) {
    state_.current.change(last_good_, choices_);
    ++state_.revision;
  }
  publish();
}

Summary Session::solve(Lock& lock, Activity activity, std::span<const Problem> problems, Observer observer) {
  state_.activity = activity;
  state_.progress = {};
  publish();
  observer.cancelled = [this] { return is_interrupted_.load(); };
  observer.progress = [this](const Progress& progress) {
    const Lock guard(mutex_);
    state_.progress = progress;
    if (Clock::now() > last_news_ + news_interval) publish();
  };
  Summary summary = [&] {
    const Unlocked unlocked(lock);
    return solver_.reconstruct(problems, observer);
  }();
  if (is_interrupted_) throw Cancelled();
  return summary;
}

Choice Session::choose(Lock& lock, Activity activity, const Question& question) {
  if (!choices_.find(question)) {
    Problem problem = question.problem();
    for (Plane& plane : problem.planes) plane.data = std::make_shared<Interruptible>(plane.data, is_interrupted_);
    choices_.remember(question, solve(lock, activity, {&problem, 1}).problems.front());
  }
  const Choice choice = choices_.find(question).value();
  if (activity == Activity::choosing) {
    state_.automatic_alpha = choices_.automatic_alpha(question, choice.settings.entropy.prior.value());
  }
  return choice;
}

/// Solves into the current layers, and tells the page of tiles as they come.
Summary Session::fill(Lock& lock, Activity activity, const Problem& problem, const Box& region) {
  convergence_ = {region};
  const auto note_tile = [&](std::size_t /*problem*/, std::size_t plane, const TileSummary& tile, bool finished) {
    const Lock guard(mutex_);
    if (is_interrupted_ || !problem.planes[plane].image) return;
    convergence_.tiles[tile.owned.origin] = {tile, finished};
    if (tile.converged) {
      convergence_.end = std::max(convergence_.end, {tile.iterations, tile.distance});
    } else if (std::isfinite(tile.distance)) {
      double& worst = convergence_.worst_distances[tile.iterations];
      worst = std::max(worst, tile.distance);
    }
    if (finished && state_.current.has_tiles()) {
      ++state_.picture;
      state_.drawn = state_.revision;
    }
    if (Clock::now() > last_news_ + news_interval) publish();
  };
  Summary summary = solve(lock, activity, {&problem, 1}, {.tile = note_tile});
  last_good_ = state_.current.job;
  return summary;
}

void Session::glimpse(Lock& lock) {
  const Box region = middle_of(state_.visible, state_.device == "cpu" ? glimpse_side_on_cpu : glimpse_side_on_gpu);
  // Readying the whole view keeps the pixels around the middle.
  Problem problem = state_.current.begin(state_.current.region_around(state_.visible));
  for (Plane& plane : problem.planes) {
    if (plane.image) plane.region = region;
  }
  problem.settings.max_iterations =
      std::min(problem.settings.max_iterations.value_or(glimpse_iterations), glimpse_iterations);
  fill(lock, Activity::solving, problem, region);
}

void Session::solve_region(Lock& lock, Activity activity, const Box& region) {
  const Stopwatch stopwatch;
  const Problem problem = state_.current.begin(region);
  const Summary summary = fill(lock, activity, problem, region);
  state_.current.finish(region);
  state_.fit = fit_of(problem, summary.problems.front());
  state_.fit->seconds = stopwatch.seconds();
  ++state_.picture;
  state_.drawn = state_.revision;
  last_touch_ = Clock::now();
  if (activity == Activity::solving)
    seconds_a_pixel_ = summary.solve_seconds / static_cast<double>(volume(region.size));
  publish();
}

void Session::solve_pinned(Lock& lock) {
  // Pinning or unpinning interrupts this step, so `pinned` is the same one after each solve.
  if (!state_.pinned->choice) {
    Choice choice = choose(lock, Activity::comparing, state_.pinned->question());
    state_.pinned->settle(std::move(choice));
  }
  const Box region = state_.pinned->region_around(state_.visible);
  const Problem problem = state_.pinned->begin(region);
  solve(lock, Activity::comparing, {&problem, 1});
  state_.pinned->finish(region);
  ++state_.picture;
  publish();
}

void Session::solve_strip(Lock& lock, const Box& box) {
  const Solution& current = state_.current;
  Strip strip{state_.revision, current.planes.front(), box};
  std::vector<Problem> problems;
  for (int step = -strip_reach; step <= strip_reach; ++step) {
    Problem& problem = problems.emplace_back(current.shown_problem(box));
    std::optional<double>& alpha = problem.settings.entropy.alpha;
    alpha = alpha.value() * std::pow(10.0, static_cast<double>(step) / strip_reach);
    Strip::Trial& trial = strip.trials.emplace_back(Strip::Trial{*alpha});
    for (Plane& plane : problem.planes) {
      trial.images.push_back(std::make_shared<Layer>(current.frame()));
      trial.images.back()->prepare(box, box);
      plane.image = trial.images.back();
    }
  }
  const Summary summary = solve(lock, Activity::comparing, problems);
  for (std::size_t trial = 0; trial < problems.size(); ++trial) {
    strip.trials[trial].chi2_per_datum = fit_of(problems[trial], summary.problems[trial]).chi2_per_datum;
  }
  state_.strip = std::make_shared<const Strip>(std::move(strip));
  publish();
}

void Session::export_result(Lock& lock) {
  run::Job job = *std::exchange(to_export_, nullptr);
  state_.activity = Activity::exporting;
  try {
    const run::Results results = [&] {
      const Unlocked unlocked(lock);
      run::check_outputs(job, {job_file_});
      return run::Results(job, maker_.files());
    }();
    const run::Outcome outcome = run::outcome_of(job, solve(lock, Activity::exporting, job.problems));
    std::vector<std::string> messages = [&] {
      const Unlocked unlocked(lock);
      return run::write_outputs(job, results, outcome, 0);
    }();
    for (const auto& file : job.config.files(config::file_written)) messages.push_back("Wrote " + file.path.string());
    if (!to_export_) state_.exported = {Export::Stage::done, std::move(messages)};
  } catch (const std::exception& error) {
    if (!is_interrupted_) state_.exported = {Export::Stage::failed, {error.what()}};
  }
  state_.activity = Activity::waiting;
  publish();
}

}  // namespace maxent::tuner
