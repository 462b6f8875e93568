#include "app/tuner/message.hpp"

#include <fmt/core.h>

#include "app/formats/text.hpp"
#include "solver/errors.hpp"

namespace maxent::tuner {

const std::string& Parameters::text(const std::string& name) const {
  const auto found = values_.find(name);
  if (found == values_.end()) throw InputError(name + " is missing");
  return found->second;
}

double Parameters::number(const std::string& name) const {
  if (const auto value = formats::parse_number(text(name))) return *value;
  throw InputError(name + " must be a number");
}

std::int64_t Parameters::whole(const std::string& name, std::int64_t low, std::int64_t high) const {
  const auto value = formats::parse_integer(text(name));
  if (value && *value >= low && *value <= high) return *value;
  throw InputError(fmt::format("{} must be a whole number from {} to {}", name, low, high));
}

}  // namespace maxent::tuner
