#include "app/formats/codec.hpp"

#include "app/formats/limits.hpp"

namespace maxent::formats {

OpenImage open_raw(Description description, const SampleFormat& format, std::shared_ptr<File> file, Index offset) {
  check_shape(description.shape);
  const Array array{description.shape, format, description.is_complex};
  check_within_file(offset, array.byte_count(), file->size());
  return {std::move(description), [array, offset, file = std::move(file)](Dataset& dataset, const Storage& storage) {
            dataset.pixels = array;
            dataset.pixels.bytes = std::make_shared<ByteStore>(file, offset, array.byte_count(), storage);
          }};
}

Index write_raw(File& file, Index offset, const Array& array, const SampleFormat& format) {
  file.reserve(offset + array.sample_count() * size_of(format.type));
  array.stream(format, 0, array.sample_count(), [&](std::span<const std::byte> bytes) {
    file.write(offset, bytes);
    offset += std::ssize(bytes);
  });
  return offset;
}

SampleType portable_type(const Array& array, Notes& notes) {
  const SampleType type = array.format.value_type();
  if (type != SampleType::long_double) return type == SampleType::float16 ? SampleType::float32 : type;
  notes.emplace_back("Long double values were rounded to float64; only .npy holds them.");
  return SampleType::float64;
}

bool is_srgb_profile(std::string_view profile) {
  using std::operator""sv;
  const auto has = [&](std::string_view text) { return profile.find(text) != std::string_view::npos; };
  // Version 4 profiles are in UTF-16. Some have sRGB's colours with a linear curve, and say so.
  return (has("sRGB") || has("s\0R\0G\0B"sv)) && !has("inear") && !has("i\0n\0e\0a\0r"sv);
}

}  // namespace maxent::formats
