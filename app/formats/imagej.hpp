// ImageJ's TIFF metadata: a description of key=value lines, and binary blocks in two private tags.
#pragma once

#include "app/formats/description.hpp"

namespace maxent::formats {

/// Sets `shape` and `axes` to those of the stack of planes (without y and x), the unit, the z step and the frame
/// interval, and keeps the other entries.
void parse_imagej(std::string_view text, Description& description);

/// `description` has axes in the order "tzcyxs".
std::string imagej_text(const Description& description);

/// The content of the tags IJMetadata and IJMetadataByteCounts.
struct ImageJTags {
  std::string bytes;
  std::vector<std::uint32_t> counts;
};

/// Keeps the blocks, and takes channel names from slice labels. Damaged tags are ignored.
void parse_imagej_tags(const ImageJTags& tags, bool big_endian, Description& description);

/// For a little-endian file, with the history added to ImageJ's "Info".
ImageJTags imagej_tags(const Description& description);

}  // namespace maxent::formats
