#include "app/tuner/session.hpp"

#include "app/config/read.hpp"
#include "app/run/results.hpp"
#include "app/run/settings.hpp"
#include "app/tuner/job_file.hpp"
#include "app/tuner/region.hpp"

namespace maxent::tuner {
namespace {

config::Config read_job(const run::Path& path) {
  config::Config config = config::read_file(config::reconstruction_schema(), path);
  config::check_complete(config);
  return config;
}

}  // namespace

Session::Session(const run::Path& job_file) : Session(job_file, read_job(job_file)) {}

Session::Session(const run::Path& job_file, const config::Config& config)
    : job_file_(job_file), solver_(run::resources_of(config)), maker_(config) {
  const run::Job& job = first_job();
  run::check_outputs(job, {job_file});
  const Extent frame = job.input.layout.extent();
  constexpr Index first_side = 1024;
  state_.visible = middle_of(slice_of({{frame[0] / 2, 0, 0}}, frame), first_side);
  state_.device = solver_.plan(job.problems.front()).device;
  state_.saved = config;
  state_.current.job = maker_.first();
  state_.current.show(shown_with(job, 0), choices_);
  worker_ = std::jthread([this] { work(); });
}

Session::~Session() {
  const Lock lock(mutex_);
  is_closing_ = true;
  is_interrupted_ = true;
  changed_.notify_all();
}

State Session::state(Index after) const {
  Lock lock(mutex_);
  changed_.wait_for(lock, std::chrono::seconds(4), [&] { return state_.version > after; });
  return state_;
}

Convergence Session::convergence() const {
  const Lock lock(mutex_);
  return convergence_;
}

void Session::publish() {
  ++state_.version;
  last_news_ = Clock::now();
  changed_.notify_all();
}

void Session::interrupt() {
  is_stuck_ = false;
  has_glimpsed_ = false;
  if (state_.activity == Activity::exporting) return;
  is_interrupted_ = true;
  state_.activity = Activity::waiting;
}

void Session::change(const Changes& changes) {
  if (changes.empty()) return;
  const std::scoped_lock editing(editing_);
  const State before = state();
  auto job = maker_.changed(*before.current.job, before.saved.value(), changes, before.current.planes.front());
  const Lock lock(mutex_);
  state_.current.change(std::move(job), choices_);
  ++state_.revision;
  state_.failure.reset();
  last_key_ = changes.rbegin()->first;
  last_touch_ = Clock::now();
  interrupt();
  publish();
}

void Session::look(Index plane, const Box& visible) {
  const std::vector<Index> planes = shown_with(first_job(), plane);
  const Lock lock(mutex_);
  Solution& current = state_.current;
  state_.visible = visible;
  last_touch_ = Clock::now();
  if (planes != current.planes) {
    current.show(planes, choices_);
    if (state_.pinned) state_.pinned->show(planes, choices_);
    state_.fit.reset();
    state_.automatic_alpha.reset();
    ++state_.picture;
    interrupt();
  } else if (current.choice && (!current.covers(visible) || (state_.pinned && !state_.pinned->covers(visible)))) {
    const bool is_under_way = state_.activity == Activity::solving && contains(convergence_.region, visible) &&
                              is_wide(convergence_.region) == is_wide(visible);
    if (!is_under_way) interrupt();
  }
  if (state_.activity == Activity::idle) state_.activity = Activity::waiting;
  publish();
}

void Session::pin(bool keep) {
  const Lock lock(mutex_);
  state_.pinned = keep ? std::optional(state_.current.with_own_layers()) : std::nullopt;
  ++state_.picture;
  if (state_.activity == Activity::comparing) interrupt();
  publish();
}

void Session::save() {
  const std::scoped_lock editing(editing_);
  const State now = state();
  save_job(job_file_, now.saved.value(), now.current.job->config);
  const Lock lock(mutex_);
  state_.saved = now.current.job->config;
  publish();
}

void Session::set_exporting(bool wanted) {
  const Lock lock(mutex_);
  if (wanted == (state_.exported.stage == Export::Stage::running)) return;
  to_export_ = wanted ? state_.current.job : nullptr;
  state_.exported = {wanted ? Export::Stage::running : Export::Stage::none};
  is_interrupted_ = true;
  publish();
}

}  // namespace maxent::tuner
