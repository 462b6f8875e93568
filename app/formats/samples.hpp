// How files store numbers, and their conversion.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "kernels/extent.hpp"

namespace maxent::formats {

enum class SampleType {
  uint8,
  int8,
  uint16,
  int16,
  uint32,
  int32,
  uint64,
  int64,
  float16,
  float32,
  float64,
  long_double
};

Index size_of(SampleType type);
std::string_view name_of(SampleType type);
/// NumPy's letter: 'u', 'i' or 'f'.
char kind_of(SampleType type);
std::optional<SampleType> sample_type(char kind, Index bytes);

/// value = zero + scale * sample, or NaN where the sample equals `blank`.
struct SampleFormat {
  SampleType type = SampleType::float32;
  bool big_endian = false;
  bool top_bit_flipped = false;  ///< how FITS stores unsigned words and signed bytes
  double scale = 1;
  double zero = 0;
  std::optional<std::int64_t> blank;

  [[nodiscard]] bool scaled() const { return scale != 1 || zero != 0 || blank.has_value(); }
  /// The plain type that holds the values.
  [[nodiscard]] SampleType value_type() const;
  bool operator==(const SampleFormat&) const = default;
};

/// The values of `count` samples that lie `stride` samples apart.
void decode_samples(const SampleFormat& format, const std::byte* samples, Index stride, Index count, float* values);

/// `to` is not scaled, and its type is float32, float64 or the value type of `from`.
void convert_samples(const SampleFormat& from, const std::byte* samples, Index count, const SampleFormat& to,
                     std::byte* converted);

}  // namespace maxent::formats
