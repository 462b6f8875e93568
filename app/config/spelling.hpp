// Comparing and quoting what users type.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "app/formats/text.hpp"

namespace maxent::config {

using formats::lower_case;
using formats::trimmed;

/// In quotes for a message: cut short, and with control characters and invisible spaces escaped.
std::string shown(std::string_view text);

/// The name that `typed` is most likely a slip for, if any is close.
std::optional<std::string_view> nearest(std::string_view typed, std::span<const std::string_view> names);

}  // namespace maxent::config
