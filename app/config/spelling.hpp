// Comparing and quoting what users type.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace maxent::config {

std::string lower_case(std::string_view text);
std::string_view trimmed(std::string_view text);

/// In quotes for a message: cut short, and with control characters and invisible spaces escaped.
std::string shown(std::string_view text);

/// The name that `typed` is most likely a slip for, if any is close.
std::optional<std::string_view> nearest(std::string_view typed, std::span<const std::string_view> names);

}  // namespace maxent::config
