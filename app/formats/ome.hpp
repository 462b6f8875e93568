// The OME-XML in an OME-TIFF's description.
#pragma once

#include "app/formats/description.hpp"

namespace maxent::formats {

/// What the XML is checked against.
struct TiffFacts {
  std::string file_name;
  Index pages = 0;
  Index samples = 1;  ///< in each pixel of a page
};

/// Describes one series: the one named or numbered by `part`, or else the first with planes in this file. `shape` and
/// `axes` are those of its stack of planes (without y and x). Returns the page of each plane, in C order, or nothing
/// if the text describes no pixels.
std::vector<Index> parse_ome(std::string_view xml, const TiffFacts& tiff, const std::string& part,
                             Description& description);

/// For planes in C order. `description` has "z", "c" and "t" in any order before the axes of a page.
std::string ome_text(const Description& description, SampleType type, Index samples);

}  // namespace maxent::formats
