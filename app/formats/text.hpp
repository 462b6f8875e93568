// Small pieces of text handling that the header parsers share.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "kernels/extent.hpp"

namespace maxent::formats {

std::string lower_case(std::string_view text);
std::string_view trimmed(std::string_view text);

/// Empty unless the whole text is one finite number.
std::optional<double> parse_number(std::string_view text);
std::optional<double> parse_positive(std::string_view text);
std::optional<Index> parse_integer(std::string_view text);

/// Control characters become \xNN, so that text from a file or a user stays on its line; with `ascii`, so does
/// every byte past 126.
std::string printable(std::string_view text, bool ascii = false);

/// The unsigned number in these bytes.
std::uint32_t read_word(std::string_view bytes, bool big_endian);
std::string word_bytes(std::uint32_t word, int size, bool big_endian);

}  // namespace maxent::formats
