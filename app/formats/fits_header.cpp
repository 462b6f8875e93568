#include "app/formats/fits_header.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "app/formats/text.hpp"

namespace maxent::formats {
namespace {

// A card is a key of 8 characters, "= " if it has a value, and 70 more.
constexpr std::size_t card_length = 80;
constexpr std::size_t key_length = 8;
constexpr std::size_t value_start = 10;

struct Field {
  std::string value;
  std::string_view comment;  ///< from its slash on
};

Field field_of(std::string_view card) {
  const std::string_view rest = trimmed(card.substr(value_start));
  std::string value;
  std::size_t end = 0;
  if (rest.starts_with('\'')) {
    for (end = 1; end < rest.size(); value += rest[end++]) {
      if (rest[end] == '\'' && !rest.substr(++end).starts_with('\'')) break;  // a doubled quote stands for one
    }
  } else {
    value = rest.substr(0, rest.find('/'));
  }
  return {std::string(trimmed(value)), rest.substr(std::min(rest.find('/', end), rest.size()))};
}

}  // namespace

std::string FitsHeader::key_of(std::string_view card) {
  return std::string(trimmed(card.substr(0, card.starts_with("HIERARCH ") ? card.find('=') : key_length)));
}

std::size_t FitsHeader::position_of(std::string_view key) const {
  const std::string start = fmt::format("{:<8}=", key);
  return std::ranges::find_if(cards_, [&](const std::string& card) { return card.starts_with(start); }) -
         cards_.begin();
}

bool FitsHeader::has(std::string_view key) const { return position_of(key) < cards_.size(); }

std::optional<std::string> FitsHeader::text(std::string_view key) const {
  const std::size_t position = position_of(key);
  if (position == cards_.size()) return std::nullopt;
  return field_of(cards_[position]).value;
}

std::optional<double> FitsHeader::number(std::string_view key) const {
  std::string value = lower_case(text(key).value_or(""));
  std::ranges::replace(value, 'd', 'e');  // Fortran's exponent
  return parse_number(value);
}

void FitsHeader::append(std::string_view card) {
  std::string& added = cards_.emplace_back(card);
  added.resize(card_length, ' ');
  std::ranges::replace_if(
      added, [](unsigned char letter) { return letter < 32 || letter > 126; }, '?');
}

void FitsHeader::set_literal(std::string_view key, std::string_view value) {
  const std::size_t position = position_of(key);
  const bool is_new = position == cards_.size();
  append(fmt::format("{:<8}= {:>20} {}", key, value, is_new ? "" : field_of(cards_[position]).comment));
  if (is_new) return;
  cards_[position] = cards_.back();
  cards_.pop_back();
}

void FitsHeader::set_number(std::string_view key, double value) {
  std::string digits = fmt::format("{}", value);  // the shortest that reads back exactly
  std::ranges::replace(digits, 'e', 'E');
  if (digits.find('.') == std::string::npos) digits.insert(std::min(digits.find('E'), digits.size()), ".0");
  set_literal(key, digits);
}

void FitsHeader::set_integer(std::string_view key, long long value) { set_literal(key, std::to_string(value)); }

void FitsHeader::set_text(std::string_view key, std::string_view value) {
  std::string quoted;
  for (const char letter : printable(value, true)) {
    const std::size_t copies = letter == '\'' ? 2 : 1;
    if (quoted.size() + copies > card_length - value_start - 2) break;
    quoted.append(copies, letter);
  }
  set_literal(key, fmt::format("{:<20}", fmt::format("'{:<8}'", quoted)));
}

void FitsHeader::add_history(std::string_view text) {
  const std::string line = printable(text, true);
  constexpr std::size_t width = card_length - key_length;
  for (std::size_t start = 0; start < line.size(); start += width) append("HISTORY " + line.substr(start, width));
}

void FitsHeader::remove_if(const std::function<bool(const std::string&)>& unwanted) {
  std::vector<std::string> kept;
  bool removing = false;
  for (std::string& card : cards_) {
    if (const std::string key = key_of(card); key != "CONTINUE") removing = unwanted(key);
    if (!removing) kept.push_back(std::move(card));
  }
  cards_ = std::move(kept);
}

}  // namespace maxent::formats
