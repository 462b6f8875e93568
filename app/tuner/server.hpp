// The tuner's page and interface, over HTTP on the loopback address.
#pragma once

#include <memory>
#include <optional>
#include <string>

namespace maxent::tuner {

class Session;

class Server {
 public:
  /// Takes the port, or any free one. Throws InputError if it is in use.
  Server(Session& session, std::optional<int> port);
  ~Server();

  [[nodiscard]] int port() const;
  /// With the token.
  [[nodiscard]] std::string address() const;

  /// Serves until the process ends.
  void serve();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace maxent::tuner
