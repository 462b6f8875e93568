// One directory of a TIFF file: its layout, and the decoding of its strips or tiles.
#pragma once

#include "app/formats/dataset.hpp"
#include "app/formats/tiff_file.hpp"

namespace maxent::formats {

struct PageLayout {
  Index width = 0, height = 0, samples = 1;
  int bits = 0;  ///< of a sample; of both parts, if complex
  int sample_format = SAMPLEFORMAT_UINT;
  bool planar = false;

  bool operator==(const PageLayout&) const = default;
  [[nodiscard]] bool is_complex() const {
    return sample_format == SAMPLEFORMAT_COMPLEXIEEEFP || sample_format == SAMPLEFORMAT_COMPLEXINT;
  }
  /// Packed samples, such as those of 12 bits, get the next wider type. Throws InputError if there is none.
  [[nodiscard]] SampleType type() const;
  [[nodiscard]] Index sample_bytes() const { return size_of(type()) * (is_complex() ? 2 : 1); }
  [[nodiscard]] Index bytes() const { return width * height * samples * sample_bytes(); }
};

struct Page {
  PageLayout layout;
  Index directory = 0;  ///< its offset in the file
  bool is_thumbnail = false;
  Index stored_bytes = 0;
  std::optional<Index> plain_offset;  ///< where the samples are uncompressed, and in one piece
};

/// Every directory, each checked against the file's size. With `first_is_enough`, a broken chain ends the list.
std::vector<Page> list_pages(TiffFile& tiff, Index file_size, bool first_is_enough);

/// Writes the page's samples to `store` from `offset` on, in this machine's byte order.
void decode_page(TiffFile& tiff, const Page& page, ByteStore& store, Index offset);

}  // namespace maxent::formats
