#include "app/formats/samples.hpp"

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace maxent::formats {
namespace {

static_assert(std::endian::native == std::endian::little);

struct TypeFacts {
  std::string_view name;
  char kind;
  Index bytes;
};

constexpr std::array<TypeFacts, 12> type_facts{{{"uint8", 'u', 1},
                                                {"int8", 'i', 1},
                                                {"uint16", 'u', 2},
                                                {"int16", 'i', 2},
                                                {"uint32", 'u', 4},
                                                {"int32", 'i', 4},
                                                {"uint64", 'u', 8},
                                                {"int64", 'i', 8},
                                                {"float16", 'f', 2},
                                                {"float32", 'f', 4},
                                                {"float64", 'f', 8},
                                                {"long double", 'f', sizeof(long double)}}};

/// IEEE 754 binary16: a sign, 5 bits of exponent biased by 15, and 10 bits of fraction.
struct Half {
  std::uint16_t bits;

  explicit operator double() const {
    const int exponent = (bits >> 10) & 31;
    const int fraction = bits & 1023;
    double size = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
    if (exponent == 31) size = fraction == 0 ? INFINITY : NAN;
    return (bits >> 15) != 0 ? -size : size;
  }
  explicit operator float() const { return static_cast<float>(static_cast<double>(*this)); }
};

template <class Sample>
Sample load(const std::byte* samples, Index index) {
  Sample sample;
  std::memcpy(&sample, samples + index * Index{sizeof sample}, sizeof sample);
  return sample;
}

std::uint8_t reversed(std::uint8_t word) { return word; }
std::uint16_t reversed(std::uint16_t word) { return __builtin_bswap16(word); }
std::uint32_t reversed(std::uint32_t word) { return __builtin_bswap32(word); }
std::uint64_t reversed(std::uint64_t word) { return __builtin_bswap64(word); }
__uint128_t reversed(__uint128_t word) {
  return __uint128_t{reversed(static_cast<std::uint64_t>(word))} << 64 |
         reversed(static_cast<std::uint64_t>(word >> 64));
}

template <class Word>
void repack_words(const SampleFormat& from, const std::byte* samples, Index stride, Index count, const SampleFormat& to,
                  std::byte* packed) {
  const Word top_bit = to.big_endian ? Word{0x80} : static_cast<Word>(Word{1} << (8 * sizeof(Word) - 1));
  const Word flip = from.top_bit_flipped != to.top_bit_flipped ? top_bit : Word{0};
  const bool reverse = from.big_endian != to.big_endian;
  for (Index i = 0; i < count; ++i) {
    const auto stored = load<Word>(samples, i * stride);
    const Word word = (reverse ? reversed(stored) : stored) ^ flip;
    std::memcpy(packed + i * Index{sizeof word}, &word, sizeof word);
  }
}

/// Changes byte order and top bit, but not the type. It may work in place.
void repack(const SampleFormat& from, const std::byte* samples, Index stride, Index count, const SampleFormat& to,
            std::byte* packed) {
  switch (size_of(from.type)) {
    case 1:
      return repack_words<std::uint8_t>(from, samples, stride, count, to, packed);
    case 2:
      return repack_words<std::uint16_t>(from, samples, stride, count, to, packed);
    case 4:
      return repack_words<std::uint32_t>(from, samples, stride, count, to, packed);
    case 8:
      return repack_words<std::uint64_t>(from, samples, stride, count, to, packed);
    default:
      return repack_words<__uint128_t>(from, samples, stride, count, to, packed);
  }
}

template <class Sample, class Value>
void cast_as(const SampleFormat& format, const std::byte* samples, Index count, Value* values) {
  if (format.scaled()) {
    const double blank = format.blank ? static_cast<double>(*format.blank) : NAN;
    for (Index i = 0; i < count; ++i) {
      const auto sample = static_cast<double>(load<Sample>(samples, i));
      values[i] = static_cast<Value>(sample == blank ? NAN : format.zero + format.scale * sample);
    }
  } else if constexpr (std::is_same_v<Sample, Value>) {
    std::memcpy(values, samples, count * sizeof(Value));
  } else {
    for (Index i = 0; i < count; ++i) values[i] = static_cast<Value>(load<Sample>(samples, i));
  }
}

template <class Value>
void decode(const SampleFormat& format, const std::byte* samples, Index stride, Index count, Value* values) {
  // In the order of SampleType.
  constexpr std::array casts{
      cast_as<std::uint8_t, Value>,  cast_as<std::int8_t, Value>,   cast_as<std::uint16_t, Value>,
      cast_as<std::int16_t, Value>,  cast_as<std::uint32_t, Value>, cast_as<std::int32_t, Value>,
      cast_as<std::uint64_t, Value>, cast_as<std::int64_t, Value>,  cast_as<Half, Value>,
      cast_as<float, Value>,         cast_as<double, Value>,        cast_as<long double, Value>};
  const auto cast = casts[static_cast<std::size_t>(format.type)];
  if (stride == 1 && !format.big_endian && !format.top_bit_flipped) return cast(format, samples, count, values);

  std::array<std::byte, 8192> native;  // stays in the first-level cache
  const Index size = size_of(format.type);
  const Index step = std::ssize(native) / size;
  for (Index first = 0; first < count; first += step) {
    const Index part = std::min(step, count - first);
    repack(format, samples + first * stride * size, stride, part, {format.type}, native.data());
    cast(format, native.data(), part, values + first);
  }
}

}  // namespace

Index size_of(SampleType type) { return type_facts[static_cast<std::size_t>(type)].bytes; }
std::string_view name_of(SampleType type) { return type_facts[static_cast<std::size_t>(type)].name; }
char kind_of(SampleType type) { return type_facts[static_cast<std::size_t>(type)].kind; }

std::optional<SampleType> sample_type(char kind, Index bytes) {
  for (std::size_t i = 0; i < type_facts.size(); ++i) {
    if (type_facts[i].kind == kind && type_facts[i].bytes == bytes) return static_cast<SampleType>(i);
  }
  return std::nullopt;
}

SampleType SampleFormat::value_type() const {
  if (!scaled() || kind_of(type) == 'f') return type;
  return size_of(type) <= 2 ? SampleType::float32 : SampleType::float64;
}

void decode_samples(const SampleFormat& format, const std::byte* samples, Index stride, Index count, float* values) {
  decode(format, samples, stride, count, values);
}

void convert_samples(const SampleFormat& from, const std::byte* samples, Index count, const SampleFormat& to,
                     std::byte* converted) {
  if (from.type == to.type && !from.scaled()) return repack(from, samples, 1, count, to, converted);
  if (to.type == SampleType::float32) {
    decode(from, samples, 1, count, reinterpret_cast<float*>(converted));
  } else {
    decode(from, samples, 1, count, reinterpret_cast<double*>(converted));
  }
  if (to.big_endian) repack({to.type}, converted, 1, count, to, converted);
}

}  // namespace maxent::formats
