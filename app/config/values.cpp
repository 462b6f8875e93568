#include "app/config/values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>

#include "app/config/spelling.hpp"

namespace maxent::config {
namespace {

namespace fs = std::filesystem;

/// The decimal number that `text` starts with, which is then removed from it. So 010 is ten, and NaN is no number.
std::optional<double> take_number(std::string_view& text) {
  const char* first = text.data() + (text.starts_with('+') ? 1 : 0);
  double value = 0;
  const auto [end, problem] = std::from_chars(first, text.data() + text.size(), value);
  if (problem != std::errc() || !std::isfinite(value)) return std::nullopt;
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  return value;
}

std::optional<double> to_number(std::string_view text) {
  const auto value = take_number(text);
  return text.empty() ? value : std::nullopt;
}

std::optional<double> to_bytes(std::string_view lower) {
  const auto count = take_number(lower);
  std::string_view unit = trimmed(lower);
  if (unit.ends_with('b')) unit.remove_suffix(1);
  if (!count || unit.empty()) return count;
  const auto power = std::string_view("kmgt").find(unit.front());
  if (power == std::string_view::npos || (unit.size() > 1 && unit.substr(1) != "i")) return std::nullopt;
  return std::floor(*count * std::pow(unit.size() > 1 ? 1024.0 : 1000.0, static_cast<double>(power + 1)));
}

std::optional<bool> to_flag(std::string_view lower) {
  if (lower == "true" || lower == "yes" || lower == "on") return true;
  if (lower == "false" || lower == "no" || lower == "off") return false;
  return std::nullopt;
}

/// Folders are resolved, so that `..` after a link goes where the system takes it. The name stays as it was typed.
fs::path to_path(std::string_view text, const fs::path& folder) {
  const char* home = std::getenv("HOME");
  const bool at_home = text.starts_with("~/") && home != nullptr;
  const fs::path path = at_home ? fs::path(home + std::string(text.substr(1))) : folder / text;
  std::error_code unreadable;
  const fs::path parent = fs::weakly_canonical(path.parent_path(), unreadable);
  return unreadable ? path : parent / path.filename();
}

/// Where a key also takes numbers, text with no extension is a mistyped number or word rather than a file.
bool may_be_file(const Key& key, std::string_view text) {
  if (!key.takes(file_read | file_written) || text.empty() || text.find('\0') != std::string_view::npos) return false;
  if (!key.takes(number)) return true;
  const std::string extension = fs::path(text).extension();
  return extension.size() > 1 && std::isalpha(static_cast<unsigned char>(extension[1])) != 0;
}

bool in_range(const Key& key, double value) {
  return key.range.contains(value) && (!key.takes(whole) || value == std::floor(value));
}

std::string hint(const Key& key, std::string lower) {
  if (const auto word = nearest(lower, key.words); word && !to_number(lower)) {
    return fmt::format("; did you mean {}?", *word);
  }
  const bool has_comma = lower.find(',') != std::string::npos;
  std::erase(lower, ',');
  return has_comma && to_number(lower) ? "; write decimals with a point, and thousands with no separator" : "";
}

}  // namespace

Value parse_value(const Key& key, std::string_view text, const fs::path& folder) {
  std::string lower = lower_case(trimmed(text));
  if (lower == "center") lower = "centre";
  if (std::ranges::find(key.words, lower) != key.words.end()) return lower;
  if (key.pattern.matches != nullptr && key.pattern.matches(lower)) return lower;
  if (const auto flag = to_flag(lower); flag && key.takes(boolean)) return *flag;
  if (key.takes(number | bytes)) {
    const auto value = key.takes(bytes) ? to_bytes(lower) : to_number(lower);
    if (value && in_range(key, *value)) return *value;
  }
  if (may_be_file(key, text)) return to_path(text, folder);
  throw InputError(fmt::format("{} is not {}{}", shown(text), key.accepted(), hint(key, lower)));
}

double parse_axis_number(const Key& key, std::string_view text) {
  const Key element{.kinds = number | (key.kinds & whole), .range = key.range};
  return std::get<double>(parse_value(element, text, {}));
}

}  // namespace maxent::config
