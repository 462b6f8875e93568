// What the commands that take a job have in common.
#pragma once

#include "app/cli/command.hpp"
#include "app/config/config.hpp"

namespace maxent::cli {

Option set_option();

/// Applies each `--set`, with paths from the current folder.
void apply_changes(config::Config& config, const Arguments& arguments);
/// The same, and then checks that the config is complete.
void finish_config(config::Config& config, const Arguments& arguments);

/// On standard error: the notes, then the files that the config named as outputs.
void print_ending(const config::Config& config, const std::vector<std::string>& notes);
void print_notes(const std::vector<std::string>& notes);

}  // namespace maxent::cli
