// A resident solver that keeps the visible part of the result in step with the settings.
#pragma once

#include <chrono>
#include <condition_variable>
#include <thread>

#include "app/tuner/controls.hpp"
#include "app/tuner/state.hpp"

namespace maxent::tuner {

/// Any thread may call it. Calls return at once; the solver works on a thread of its own.
class Session {
 public:
  /// Throws InputError for a job that `maxent run` would refuse.
  explicit Session(const run::Path& job_file);
  ~Session();

  [[nodiscard]] const run::Path& job_file() const { return job_file_; }
  [[nodiscard]] const run::Job& first_job() const { return *maker_.first(); }

  /// Waits, for a few seconds at most, until the version is past `after`.
  [[nodiscard]] State state(Index after = -1) const;
  [[nodiscard]] Convergence convergence() const;

  /// Cancels the running solve. Throws ControlError, and changes nothing, for a value that cannot be used.
  void change(const Changes& changes);
  /// `visible` is one slice, inside the frame.
  void look(Index plane, const Box& visible);
  void pin(bool keep);
  /// Throws InputError if the job's file cannot take the settings.
  void save();
  /// Starts or cancels what `maxent run` does, with the present settings.
  void set_exporting(bool wanted);

 private:
  using Clock = std::chrono::steady_clock;
  using Lock = std::unique_lock<std::mutex>;

  Session(const run::Path& job_file, const config::Config& config);
  void publish();
  void interrupt();

  // The solver's thread, in steps.cpp. Each step holds the lock except while it solves, and then throws Cancelled if
  // its work is no longer wanted.
  void work();
  bool take_urgent_step(Lock& lock);
  bool take_leisurely_step(Lock& lock);
  void give_up(const std::string& message);
  Summary solve(Lock& lock, Activity activity, std::span<const Problem> problems, Observer observer = {});
  Choice choose(Lock& lock, Activity activity, const Question& question);
  Summary fill(Lock& lock, Activity activity, const Problem& problem, const Box& region);
  void glimpse(Lock& lock);
  void solve_region(Lock& lock, Activity activity, const Box& region);
  void solve_pinned(Lock& lock);
  void solve_strip(Lock& lock, const Box& box);
  void export_result(Lock& lock);

  run::Path job_file_;
  Solver solver_;
  JobMaker maker_;

  std::mutex editing_;  ///< held through a change or a save, which read files without `mutex_`
  mutable std::mutex mutex_;
  mutable std::condition_variable changed_;
  State state_;
  Convergence convergence_;
  Choices choices_;

  std::shared_ptr<const run::Job> last_good_;  ///< the latest job that gave a picture
  std::shared_ptr<const run::Job> to_export_;
  std::string last_key_;
  Clock::time_point last_touch_;
  Clock::time_point last_news_;
  double seconds_a_pixel_ = 1;  ///< of the latest solve of the view
  bool has_glimpsed_ = false;
  bool is_stuck_ = false;  ///< a step failed, and would fail again
  bool is_closing_ = false;
  std::atomic<bool> is_interrupted_ = false;
  std::jthread worker_;
};

}  // namespace maxent::tuner
