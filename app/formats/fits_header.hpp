// The cards of a FITS header, kept as they were written.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace maxent::formats {

class FitsHeader {
 public:
  /// Each is 80 printable ASCII characters.
  [[nodiscard]] const std::vector<std::string>& cards() const { return cards_; }
  [[nodiscard]] bool empty() const { return cards_.empty(); }
  [[nodiscard]] bool has(std::string_view key) const;
  [[nodiscard]] std::optional<double> number(std::string_view key) const;
  /// A string without its quotes, or any other value as it is written.
  [[nodiscard]] std::optional<std::string> text(std::string_view key) const;

  void append(std::string_view card);
  /// These replace the key's value where it stands, or append a card. Keys have at most 8 characters.
  void set_number(std::string_view key, double value);
  void set_integer(std::string_view key, long long value);
  void set_text(std::string_view key, std::string_view value);
  void set_literal(std::string_view key, std::string_view value);
  /// As many HISTORY cards as the text needs. Bytes outside printable ASCII become \xNN.
  void add_history(std::string_view text);
  /// Removes cards with the CONTINUE cards that follow them.
  void remove_if(const std::function<bool(const std::string& key)>& unwanted);

  static std::string key_of(std::string_view card);

 private:
  [[nodiscard]] std::size_t position_of(std::string_view key) const;

  std::vector<std::string> cards_;
};

}  // namespace maxent::formats
