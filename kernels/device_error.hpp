#pragma once

#include <stdexcept>

namespace maxent {

/// A GPU or its driver failed. The same work may still succeed on another device.
class DeviceError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace maxent
