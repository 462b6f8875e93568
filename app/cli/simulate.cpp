#include "app/simulate/simulate.hpp"

#include "app/cli/job_options.hpp"
#include "app/config/read.hpp"
#include "app/formats/staged_outputs.hpp"

namespace maxent::cli {

Command simulate_command() {
  return {"simulate",
          "Blur and add noise to a sharp image or a built-in phantom",
          {{"job", Option::Use::needed, "FILE", "A simulation job, such as those in configs/simulate"}, set_option()},
          [](const Arguments& arguments) {
            formats::discard_outputs_on_signals();
            const std::string& job = arguments.at("job").front();
            config::Config config = config::read_file(config::simulation_schema(), job);
            finish_config(config, arguments);
            print_ending(config, simulate::simulate(config, {job}));
            return ExitStatus::done;
          }};
}

}  // namespace maxent::cli
