// A request and its reply, free of the HTTP library.
#pragma once

#include <map>
#include <string>

namespace maxent::tuner {

/// The parameters of the address or, for POST, of the form in the body.
class Parameters {
 public:
  explicit Parameters(const std::multimap<std::string, std::string>& values) : values_(values) {}

  [[nodiscard]] const std::multimap<std::string, std::string>& all() const { return values_; }
  [[nodiscard]] bool has(const std::string& name) const { return values_.contains(name); }

  /// These throw InputError for a value that is missing, of another kind or outside [low, high].
  [[nodiscard]] const std::string& text(const std::string& name) const;
  [[nodiscard]] double number(const std::string& name) const;
  [[nodiscard]] std::int64_t whole(const std::string& name, std::int64_t low, std::int64_t high) const;

 private:
  const std::multimap<std::string, std::string>& values_;
};

struct Reply {
  std::string body;
  std::string type = "text/plain; charset=utf-8";
  int status = 200;
};

}  // namespace maxent::tuner
