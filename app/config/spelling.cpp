#include "app/config/spelling.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

namespace maxent::config {
namespace {

/// Levenshtein distance.
std::size_t edits(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t n = 1; n < row.size(); ++n) {
      const std::size_t replaced = diagonal + (letter == to[n - 1] ? 0 : 1);
      diagonal = std::exchange(row[n], std::min({replaced, row[n] + 1, row[n - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string shown(std::string_view text) {
  constexpr std::size_t longest = 80;
  return fmt::format("{:?}{}", text.substr(0, longest), text.size() > longest ? "..." : "");
}

std::optional<std::string_view> nearest(std::string_view typed, std::span<const std::string_view> names) {
  constexpr std::size_t longest_name = 64;
  std::optional<std::string_view> best;
  if (typed.size() > longest_name) return best;
  std::size_t fewest = longest_name;
  for (const std::string_view name : names) {
    const std::size_t count = edits(typed, name);
    if (count < fewest && 2 * count <= std::max(typed.size(), name.size())) {
      fewest = count;
      best = name;
    }
  }
  return best;
}

}  // namespace maxent::config
