// Built-in sharp scenes.
#pragma once

#include <string_view>

#include "app/simulate/random.hpp"
#include "solver/raster.hpp"

namespace maxent::simulate {

/// `name` is stars, cells, beads or chart. Values are positive, on no particular scale.
Image phantom(std::string_view name, const Extent& extent, Random& random);

}  // namespace maxent::simulate
