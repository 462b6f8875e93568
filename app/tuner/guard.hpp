// Who may use the tuner. Every user of a shared machine can reach a loopback port, and so can every web page that is
// open in the owner's browser.
#pragma once

#include <optional>

#include "app/tuner/message.hpp"

namespace maxent::tuner {

constexpr std::size_t most_body_bytes = 4096;
/// Browsers send the cookies of every other service on localhost.
constexpr std::size_t most_header_bytes = 32768;

/// All that is known of a request before its body is read. The headers' names are in lower case.
struct RequestHead {
  std::string method;
  std::string path;
  std::multimap<std::string, std::string> headers;
};

class Guard {
 public:
  /// Draws a token of 128 random bits.
  Guard();

  /// "/TOKEN/", with which every path starts. A cookie would also go to other ports of the same host.
  [[nodiscard]] const std::string& prefix() const { return prefix_; }

  [[nodiscard]] std::optional<Reply> refusal(const RequestHead& request) const;

 private:
  std::string prefix_;
};

}  // namespace maxent::tuner
