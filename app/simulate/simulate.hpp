// The work of `maxent simulate`: a sharp scene, blurred and seen by a noisy camera.
#pragma once

#include "app/config/config.hpp"

namespace maxent::simulate {

/// Writes the files that a config of the simulation schema names, and returns sentences for the user. `also_read`
/// are files that no output may replace, besides the config's inputs.
std::vector<std::string> simulate(const config::Config& config, std::vector<std::filesystem::path> also_read = {});

}  // namespace maxent::simulate
