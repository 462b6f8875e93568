#include "app/tuner/guard.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <system_error>

#include "app/formats/text.hpp"

namespace maxent::tuner {
namespace {

/// Any port will do, since ssh may forward from another. Any other name could be made to resolve to this machine.
bool is_loopback(std::string_view host) {
  const std::size_t colon = host.rfind(':');
  if (colon != std::string_view::npos && formats::parse_integer(host.substr(colon + 1))) host = host.substr(0, colon);
  return host == "127.0.0.1" || host == "localhost" || host == "[::1]";
}

/// Takes as long wherever the first difference is.
bool starts_with_secret(std::string_view text, std::string_view secret) {
  if (text.size() < secret.size()) return false;
  unsigned difference = 0;
  for (std::size_t n = 0; n < secret.size(); ++n) difference |= static_cast<unsigned>(text[n] ^ secret[n]);
  return difference == 0;
}

Reply refuse(int status, std::string reason) { return {.body = std::move(reason) + "\n", .status = status}; }

}  // namespace

Guard::Guard() {
  std::array<std::uint8_t, 16> bytes{};
  if (::getentropy(bytes.data(), bytes.size()) != 0)
    throw std::system_error(errno, std::system_category(), "getentropy");
  prefix_ = fmt::format("/{:02x}/", fmt::join(bytes, ""));
}

std::optional<Reply> Guard::refusal(const RequestHead& request) const {
  const auto& headers = request.headers;
  const auto header = [&](const std::string& name) {
    return headers.count(name) == 1 ? headers.find(name)->second : "";
  };
  if (!is_loopback(header("host"))) return refuse(403, "The Host must be localhost or 127.0.0.1.");
  if (headers.contains("origin") && header("origin") != "http://" + header("host")) {
    return refuse(403, "The Origin must be the tuner's own page.");
  }
  if (!starts_with_secret(request.path, prefix_)) {
    return refuse(403, "The token is missing or wrong. Open the whole address that `maxent tune` printed.");
  }
  if (request.method != "GET" && request.method != "POST") return refuse(405, "Only GET and POST are served.");

  std::size_t header_bytes = 0;
  for (const auto& [name, value] : headers) header_bytes += name.size() + value.size();
  if (header_bytes > most_header_bytes) return refuse(431, "The headers are too large.");
  if (request.method == "GET") return std::nullopt;
  // The HTTP library sets no limit on a body that is chunked, compressed or of no stated length.
  const auto length = formats::parse_integer(header("content-length"));
  if (!length || *length < 0 || headers.contains("transfer-encoding") || headers.contains("content-encoding")) {
    return refuse(411, "The body must be plain, with a Content-Length.");
  }
  if (*length > Index{most_body_bytes}) return refuse(413, "The body is too large.");
  return std::nullopt;
}

}  // namespace maxent::tuner
