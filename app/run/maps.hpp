// The files that give a value for each pixel of a plane: masks, noise, background, exposure and default model.
#pragma once

#include "app/run/input.hpp"

namespace maxent::run {

/// A plane of the input with its PSF and maps, and no sinks.
Plane make_plane(const config::Config& config, const Input& input, Index plane, Files& files);

/// The plane's part of `errors.regions`, on the input's grid or the output's; null if there is none.
SourcePointer read_labels(const config::Config& config, const Input& input, Index plane, Files& files);

}  // namespace maxent::run
