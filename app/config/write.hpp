// Configs as text that reads back to the same values, to the last bit. Keys whose value is `none` by default are
// left out while they have it.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "app/config/config.hpp"

namespace maxent::config {

nlohmann::ordered_json to_json(const Config& config);
std::string to_yaml(const Config& config);

/// One key's values, as they are typed after its colon. In JSON, words have quotes.
std::string to_text(const std::vector<Value>& values, bool as_json = false);

/// "key=value" for each key that differs from its default, for a file's history.
std::vector<std::string> changed_keys(const Config& config);

}  // namespace maxent::config
