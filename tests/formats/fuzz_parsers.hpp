// What must hold for any bytes given to the header parsers: a refusal, or a result that is sound and that reads back
// the same once written. Shared by the fuzzers and by the quick seeded tests.
#pragma once

#include <string_view>

#include "app/formats/imagej.hpp"
#include "app/formats/limits.hpp"
#include "app/formats/npy.hpp"
#include "app/formats/ome.hpp"
#include "solver/errors.hpp"

namespace maxent::formats::fuzz {

/// The parser's refusals are right answers; the checks after it must not throw.
template <class Parse>
bool accepts(const Parse& parse) {
  try {
    parse();
  } catch (const InputError&) {
    return false;
  }
  return true;
}

inline Description with_planes(Description stack) {
  stack.shape.insert(stack.shape.end(), {4, 5});
  stack.axes += "yx";
  stack.history = {"one <line>\nimages=9"};
  return stack;
}

inline bool npy(std::string_view bytes) {
  NpyHeader header;
  if (!accepts([&] { header = parse_npy_header(bytes); })) return true;
  return header.data_offset <= std::ssize(bytes) && check_shape(header.shape) <= max_pixels;
}

/// The description, a zero byte, a byte for each block's size, another zero byte, and the blocks.
inline bool imagej(std::string_view bytes) {
  const auto next_part = [&] {
    const std::string_view part = bytes.substr(0, bytes.find('\0'));
    bytes.remove_prefix(std::min(part.size() + 1, bytes.size()));
    return part;
  };
  Description stack;
  if (!accepts([&] { parse_imagej(next_part(), stack); })) return true;
  const std::string_view counts = next_part();
  parse_imagej_tags({std::string(bytes), {counts.begin(), counts.end()}}, counts.size() % 2 == 0, stack);
  Description again;
  parse_imagej(imagej_text(with_planes(stack)), again);
  parse_imagej_tags(imagej_tags(stack), false, again);
  return again.shape == stack.shape && again.axes == stack.axes && again.pixel_size.z == stack.pixel_size.z &&
         again.carried.imagej_blocks.size() == stack.carried.imagej_blocks.size();
}

inline bool ome(std::string_view bytes) {
  const TiffFacts tiff{"a.ome.tif", 24};
  Description stack;
  std::vector<Index> pages;
  if (!accepts([&] { pages = parse_ome(bytes, tiff, "", stack); }) || pages.empty()) return true;
  Description again;
  parse_ome(ome_text(with_planes(stack), SampleType::float32, 1), {"b.tif", std::ssize(pages)}, "", again);
  return std::ssize(pages) == stack.pixel_count() && std::ranges::max(pages) < tiff.pages &&
         again.shape == stack.shape && again.axes == stack.axes;
}

}  // namespace maxent::formats::fuzz
