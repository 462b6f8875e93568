// One value, from the text that a user typed.
#pragma once

#include "app/config/config.hpp"

namespace maxent::config {

/// Relative paths start at `folder`. Throws InputError with the value and the rule; the caller adds key and place.
Value parse_value(const Key& key, std::string_view text, const std::filesystem::path& folder);

/// One of the numbers of [z, y, x].
double parse_axis_number(const Key& key, std::string_view text);

}  // namespace maxent::config
