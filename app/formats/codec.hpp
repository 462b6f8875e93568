// What each format gives to image_file.cpp. Their refusals leave out the file's name, which is added there.
#pragma once

#include "app/formats/image_file.hpp"

namespace maxent::formats {

/// A file whose header has been read and checked.
struct OpenImage {
  Description description;
  std::function<void(Dataset&, const Storage&)> load;  ///< sets the pixels and alpha
};

/// For samples that lie in the file in C order, from `offset` on.
OpenImage open_raw(Description description, const SampleFormat& format, std::shared_ptr<File> file, Index offset);

/// Writes all samples from `offset` on, and returns where they end.
Index write_raw(File& file, Index offset, const Array& array, const SampleFormat& format);

using Notes = std::vector<std::string>;

/// The type of the values, unless it is one that few programs read: then the nearest of float32 and float64.
SampleType portable_type(const Array& array, Notes& notes);

/// Whether an ICC profile is that of sRGB, by the name in its description.
bool is_srgb_profile(std::string_view profile);

}  // namespace maxent::formats
