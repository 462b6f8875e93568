#include "app/formats/text.hpp"

#include <fmt/core.h>

#include <charconv>
#include <cmath>

namespace maxent::formats {
namespace {

template <class Number>
std::optional<Number> parse(std::string_view text) {
  text = trimmed(text);
  if (text.starts_with('+')) text.remove_prefix(1);
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(number)) return std::nullopt;
  return number;
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return lower;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view space = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(space), text.size()));
  return text.substr(0, text.find_last_not_of(space) + 1);
}

std::optional<double> parse_number(std::string_view text) { return parse<double>(text); }
std::optional<Index> parse_integer(std::string_view text) { return parse<Index>(text); }

std::optional<double> parse_positive(std::string_view text) {
  const std::optional<double> number = parse_number(text);
  return number > 0 ? number : std::nullopt;
}

std::string printable(std::string_view text, bool ascii) {
  std::string shown;
  for (const char letter : text) {
    const auto code = static_cast<unsigned char>(letter);
    if (code < 32 || code == 127 || (ascii && code > 127)) {
      shown += fmt::format("\\x{:02x}", code);
    } else {
      shown += letter;
    }
  }
  return shown;
}

std::uint32_t read_word(std::string_view bytes, bool big_endian) {
  std::uint32_t word = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    word = word << 8 | static_cast<unsigned char>(bytes[big_endian ? i : bytes.size() - 1 - i]);
  }
  return word;
}

std::string word_bytes(std::uint32_t word, int size, bool big_endian) {
  std::string bytes(size, '\0');
  for (int i = 0; i < size; ++i) bytes[big_endian ? size - 1 - i : i] = static_cast<char>(word >> (8 * i));
  return bytes;
}

}  // namespace maxent::formats
