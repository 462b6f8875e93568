#include "app/cli/job_options.hpp"
#include "app/formats/commands.hpp"
#include "app/formats/staged_outputs.hpp"
#include "app/run/files.hpp"

namespace maxent::cli {

Command convert_command() {
  return {"convert",
          "Copy pixel values and metadata between formats",
          {{"input", Option::Use::needed, "FILE", "An image, or a part of one such as 'frame.fits[ERR]'"},
           {"output", Option::Use::needed, "FILE", "Its extension gives the format"}},
          [](const Arguments& arguments) {
            formats::discard_outputs_on_signals();
            const auto [path, part] = run::split_part(arguments.at("input").front());
            print_notes(formats::convert(path, arguments.at("output").front(), part));
            return ExitStatus::done;
          }};
}

}  // namespace maxent::cli
