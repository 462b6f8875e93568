#pragma once

#include <stdexcept>

namespace maxent {

/// The user's settings or data cannot be used. The message names the key or file, the value and the rule.
/// Any other exception means that the run itself failed: a device, a disk or memory.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The caller asked for the work to stop.
class Cancelled : public std::runtime_error {
 public:
  Cancelled() : std::runtime_error("cancelled") {}
};

}  // namespace maxent
