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

}  // namespace maxent::formats
