#include <fmt/core.h>

#include "app/cli/job_options.hpp"
#include "app/cli/progress_line.hpp"
#include "app/config/read.hpp"
#include "app/formats/image_file.hpp"
#include "app/formats/text.hpp"
#include "app/run/results.hpp"
#include "app/run/settings.hpp"
#include "app/run/words.hpp"
#include "solver/stopwatch.hpp"

namespace maxent::cli {
namespace {

bool names_a_job(const Arguments& arguments) {
  const formats::Path path = run::split_part(arguments.at("file").front()).path;
  const std::string extension = formats::lower_case(path.extension().string());
  if (extension == ".yaml" || extension == ".yml" || extension == ".json") return true;
  return !formats::has_image_extension(path) && !arguments.contains("--psf");
}

config::Config config_of(const Arguments& arguments) {
  const config::Schema& schema = config::reconstruction_schema();
  const std::string& file = arguments.at("file").front();
  const bool is_job = names_a_job(arguments);
  config::Config config = is_job ? config::read_file(schema, file) : config::Config(schema);
  if (!is_job) config::assign(config, "input", file, "", {});
  for (const auto& [option, key] : {std::pair{"--psf", "psf"}, std::pair{"-o,--output", "output"}}) {
    if (arguments.contains(option)) {
      config::assign(config, key, arguments.at(option).front(), "", {});
    } else if (!is_job && !arguments.contains("--set")) {
      throw InputError(fmt::format("an image needs --{}: maxent run INPUT --psf PSF -o OUTPUT", key));
    }
  }
  finish_config(config, arguments);
  return config;
}

Summary solve(Solver& solver, const run::Job& job) {
  ProgressLine line;
  return solver.reconstruct(job.problems, {.progress = [&](const Progress& progress) { line.update(progress); }});
}

ExitStatus execute(const Arguments& arguments) {
  formats::discard_outputs_on_signals();
  const config::Config config = config_of(arguments);
  Solver solver(run::resources_of(config));  // The device starts while the files are read.
  const Stopwatch reading;
  run::Files files(config);
  run::Job job = run::load_job(config, files);
  run::check_outputs(job, {arguments.at("file").front()});

  if (arguments.contains("--dry-run")) {
    std::vector<Plan> plans(job.problems.size());
    std::ranges::transform(job.problems, plans.begin(), [&](const Problem& problem) { return solver.plan(problem); });
    fmt::print("{}", run::plan_text(job, plans));
    return ExitStatus::done;
  }

  const run::Results results(job, files);
  const double read_seconds = reading.seconds();
  const run::Outcome outcome = run::outcome_of(job, solve(solver, job));
  const std::vector<std::string> notes = run::write_outputs(job, results, outcome, read_seconds);
  fmt::print(stderr, "{}", run::summary_text(job, outcome));
  print_ending(config, notes);
  return outcome.converged ? ExitStatus::done : ExitStatus::not_converged;
}

}  // namespace

Command run_command() {
  using Use = Option::Use;
  return {
      "run",
      "Reconstruct one input: run JOB.yaml, or run INPUT --psf PSF -o OUTPUT",
      {{"file", Use::needed, "FILE", "A job, or the blurred image"},
       {"--psf", Use::optional, "PSF", "The point spread function: a file, or such as '{model: gaussian, fwhm: 3}'"},
       {"-o,--output", Use::optional, "FILE", "The result"},
       set_option(),
       {"--dry-run", Use::flag, "", "Print the resolved settings, the tile plan and the memory need; write nothing"}},
      execute};
}

}  // namespace maxent::cli
