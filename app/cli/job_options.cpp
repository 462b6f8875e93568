#include "app/cli/job_options.hpp"

#include <fmt/core.h>

#include "app/config/read.hpp"
#include "app/formats/text.hpp"

namespace maxent::cli {

Option set_option() {
  return {"--set", Option::Use::repeated, "KEY=VALUE", "Replace a key of the job, as in --set entropy.alpha=0.1"};
}

void apply_changes(config::Config& config, const Arguments& arguments) {
  if (const auto changes = arguments.find("--set"); changes != arguments.end()) {
    for (const std::string& change : changes->second) {
      const std::size_t equals = change.find('=');
      if (equals == std::string::npos) throw InputError(fmt::format("--set {}: expected KEY=VALUE", change));
      config::assign(config, change.substr(0, equals), change.substr(equals + 1), "--set", {});
    }
  }
}

void finish_config(config::Config& config, const Arguments& arguments) {
  apply_changes(config, arguments);
  config::check_complete(config);
}

void print_notes(const std::vector<std::string>& notes) {
  for (const std::string& note : notes) fmt::print(stderr, "Note     {}\n", formats::printable(note));
}

void print_ending(const config::Config& config, const std::vector<std::string>& notes) {
  print_notes(notes);
  for (const auto& output : config.files(config::file_written)) {
    fmt::print(stderr, "Wrote    {}\n", formats::printable(output.path.string()));
  }
}

}  // namespace maxent::cli
