// The requests that the page makes. docs/tuning.md lists them.
#pragma once

#include <memory>

#include "app/tuner/message.hpp"

namespace maxent::tuner {

class Pictures;
class Session;

class Api {
 public:
  explicit Api(Session& session);
  ~Api();

  /// `request` is such as "GET state". Any thread may call it. A failure becomes a reply with its message.
  Reply answer(const std::string& request, const Parameters& parameters);

 private:
  Reply read(const std::string& request, const Parameters& parameters);
  /// False if there is no such request.
  bool act(const std::string& request, const Parameters& parameters);

  Session& session_;
  std::unique_ptr<Pictures> pictures_;
};

}  // namespace maxent::tuner
