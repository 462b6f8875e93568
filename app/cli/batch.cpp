#include <fmt/core.h>

#include <atomic>
#include <csignal>

#include "app/batch/keys.hpp"
#include "app/batch/runner.hpp"
#include "app/cli/job_options.hpp"
#include "app/cli/progress_line.hpp"
#include "app/config/read.hpp"
#include "app/formats/text.hpp"

namespace maxent::cli {
namespace {

std::atomic<int> stop_signal = 0;

void note_signal(int number) {
  stop_signal = number;
  if (number == SIGINT) std::signal(SIGINT, SIG_DFL);  // A second Ctrl-C does not wait.
}

void stop_on_signals() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    if (std::signal(number, note_signal) == SIG_IGN) std::signal(number, SIG_IGN);  // as under nohup
  }
  std::signal(SIGXFSZ, SIG_IGN);  // a limit on file size becomes an error of the write
}

/// Shells and schedulers tell an interrupted program by the signal that ended it.
[[noreturn]] void end_by_signal() {
  std::signal(stop_signal, SIG_DFL);
  std::raise(stop_signal);
  std::_Exit(128 + stop_signal);  // the first process of a container ignores the default action
}

class Display {
 public:
  /// A terminal that has hung up must not keep the summary from being written, so errors are ignored.
  void say(std::string_view heading, const std::string& text) {
    line_.erase();
    std::fputs(fmt::format("{:<9}{}\n", heading, formats::printable(text)).c_str(), stderr);
  }

  void update(const batch::Tally& tally) {
    if (!working_) working_.emplace();
    if (!line_.is_due()) return;
    constexpr Index bar_width = 24;
    const Index handled = tally.items - tally.left();
    std::string text = fmt::format("{} of {} items", handled, tally.items);
    if (line_.is_terminal()) {
      text = fmt::format("[{:<{}}] {}", std::string(bar_width * handled / tally.items, '#'), bar_width, text);
    }
    if (tally.failed > 0) text += fmt::format(", {} failed", tally.failed);
    if (tally.written > 0) {
      const double seconds_each = working_->seconds() / static_cast<double>(tally.written);
      text += fmt::format(", about {} to go", duration(seconds_each * static_cast<double>(tally.left())));
    }
    line_.show(text);
  }

 private:
  ProgressLine line_;
  std::optional<Stopwatch> working_;
};

ExitStatus execute(const Arguments& arguments) {
  const Stopwatch stopwatch;
  stop_on_signals();
  const formats::Path path = arguments.at("job").front();
  config::Config job = config::read_file(batch::batch_schema(), path);
  apply_changes(job, arguments);
  const batch::Shard shard = arguments.contains("--shard") ? batch::parse_shard(arguments.at("--shard").front())
                                                           : batch::shard_from_environment();
  const bool is_dry_run = arguments.contains("--dry-run");

  Display display;
  batch::Tally tally;
  try {
    tally = batch::run_batch(job, path, shard, is_dry_run,
                             {.say = [&](auto heading, const auto& text) { display.say(heading, text); },
                              .progress = [&](const batch::Tally& now) { display.update(now); },
                              .cancelled = [] { return stop_signal != 0; }});
  } catch (const Cancelled&) {
    end_by_signal();
  }
  if (is_dry_run) return ExitStatus::done;
  const std::string counts =
      fmt::format("{} written, {} skipped, {} failed, {} not converged, in {:.2f} s", tally.written, tally.skipped,
                  tally.failed, tally.not_converged, stopwatch.seconds());
  if (tally.left() > 0) {
    display.say("Stopped", fmt::format("{}. The same command goes on with the other {}", counts, tally.left()));
    end_by_signal();
  }
  display.say("Done", counts);
  if (stop_signal != 0) end_by_signal();
  return tally.failed + tally.not_converged == 0 ? ExitStatus::done : ExitStatus::some_items_failed;
}

}  // namespace

Command batch_command() {
  using Use = Option::Use;
  return {"batch",
          "Reconstruct many inputs on all GPUs; a rerun does only what is left or has changed",
          {{"job", Use::needed, "JOB", "A job whose input is a glob, a folder or a list"},
           {"--shard", Use::optional, "I/N", "Do every Nth item. By default, this task's share of a Slurm array"},
           set_option(),
           {"--dry-run", Use::flag, "", "Check the job and list the items that are left to do; write nothing"}},
          execute};
}

}  // namespace maxent::cli
