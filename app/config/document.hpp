// YAML text as a tree of bounded size, with aliases expanded and merge keys applied.
#pragma once

#include <string>
#include <vector>

namespace maxent::config {

constexpr std::size_t most_config_bytes = 4 << 20;
constexpr std::size_t most_config_values = 200'000;
constexpr std::size_t deepest_config_nesting = 16;

struct Node {
  enum class Shape { empty, scalar, list, map };
  Shape shape = Shape::empty;
  std::string key;  ///< within a map
  std::string text;
  int line = 0;  ///< from 1; that of the key, where there is one
  std::vector<Node> children;
};

/// Throws InputError, starting "NAME:LINE", for text that is not YAML or is past the limits. Repeated keys are kept.
Node parse_document(std::string text, const std::string& name);

}  // namespace maxent::config
