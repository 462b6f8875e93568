// The JSON description by which tifffile records an array's shape.
#pragma once

#include "app/formats/description.hpp"

namespace maxent::formats {

/// The shape and axes, if the text is such a description.
std::optional<Description> parse_tifffile_json(std::string_view text);

std::string tifffile_json(const Description& description);

}  // namespace maxent::formats
