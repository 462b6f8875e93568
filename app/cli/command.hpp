// A command of the program. To add one, write a file that describes it, declare it here and list it in main.cpp.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace maxent::cli {

enum class ExitStatus : std::uint8_t { done = 0, failed = 1, bad_input = 2, not_converged = 3, some_items_failed = 4 };

struct Option {
  enum class Use : std::uint8_t { flag, optional, needed, repeated };
  std::string names;  ///< such as "-o,--output"; with no dashes, a positional argument
  Use use = Use::optional;
  std::string value_name;
  std::string help;
};

/// The values of the options that were given, by their `names`.
using Arguments = std::map<std::string, std::vector<std::string>>;

/// `execute` throws InputError for exit status 2, and anything else for 1.
struct Command {
  std::string name;
  std::string help;
  std::vector<Option> options;
  std::function<ExitStatus(const Arguments&)> execute;
};

Command run_command();
Command tune_command();
Command batch_command();
Command simulate_command();
Command psf_command();
Command convert_command();
Command info_command();

}  // namespace maxent::cli
