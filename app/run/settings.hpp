// From a config to the solver's settings, and back.
#pragma once

#include "app/run/input.hpp"
#include "solver/solver.hpp"

namespace maxent::run {

Resources resources_of(const config::Config& config);

Settings settings_of(const config::Config& config, const Input& input, Index plane);

/// The config's value for each setting that is not left open, by key.
std::map<std::string_view, config::Value> config_values(const Settings& settings, const Layout& layout);

std::string_view name_of(Prior prior);

}  // namespace maxent::run
