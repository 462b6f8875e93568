// Units and beams in the headers of radio maps.
#pragma once

#include <span>

#include "app/formats/description.hpp"
#include "solver/summary.hpp"

namespace maxent::run {

/// A dirty image is in flux a beam; its model is in flux a pixel, and has no beam.
formats::Description as_model(formats::Description dirty);

/// For a restored map, with one beam a plane. The keys hold the first; the history lists them all if they differ.
formats::Description with_beams(formats::Description description, std::span<const CleanBeam> beams);

}  // namespace maxent::run
