// What a job may say. Parsing, validation, --set, the resolved config and the manual all follow these tables.
#pragma once

#include <limits>
#include <string>
#include <string_view>
#include <vector>

namespace maxent::config {

/// The kinds of value that a key takes besides its words; combine them with |.
enum Kind : unsigned {
  number = 1U << 0U,
  whole = 1U << 1U,     ///< its numbers have no fraction
  per_axis = 1U << 2U,  ///< [y, x] or [z, y, x]
  bytes = 1U << 3U,     ///< a number with a unit, such as 4GB
  boolean = 1U << 4U,
  file_read = 1U << 5U,
  file_written = 1U << 6U,
  per_channel = 1U << 7U,  ///< also a list of values, one a channel or one a plane
};

struct Range {
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
  bool excludes_low = false;

  [[nodiscard]] bool contains(double value) const {
    return (excludes_low ? value > low : value >= low) && value <= high;
  }
};

/// Text that no list of words can cover, such as "cuda:3".
struct Pattern {
  bool (*matches)(std::string_view lower_case) = nullptr;
  std::string_view description;
};

struct Key {
  std::string_view name;  ///< such as "entropy.alpha"
  unsigned kinds = 0;
  std::vector<std::string_view> words;
  Range range;
  Pattern pattern;
  std::string_view fallback;  ///< the default, as it would be typed; empty where the key is needed
  std::string_view help;

  [[nodiscard]] bool takes(unsigned kind) const { return (kinds & kind) != 0; }
  [[nodiscard]] std::string_view section() const;  ///< "entropy"; empty at the top level
  [[nodiscard]] std::string_view leaf() const;     ///< "alpha"
  [[nodiscard]] std::string accepted() const;      ///< "a number above 0, auto or chi2"
};

/// A section with a key named `file` may be given as that file alone, and as a list with one entry a channel.
struct Schema {
  std::vector<Key> keys;

  [[nodiscard]] const Key* find(std::string_view name) const;
  [[nodiscard]] const Key& at(std::string_view name) const;
  [[nodiscard]] bool has_section(std::string_view name) const;
  [[nodiscard]] const Key* file_of(std::string_view section) const;
};

const Schema& reconstruction_schema();
const Schema& simulation_schema();

/// The schema as a Markdown table.
std::string reference_table(const Schema& schema);

}  // namespace maxent::config
