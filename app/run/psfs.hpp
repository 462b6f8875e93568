// The PSF of each plane of an input: from a file, a model, or stars.
#pragma once

#include "app/run/input.hpp"

namespace maxent::run {

/// Settles whether the input is planes or volumes, and fills in its `oversample` and `psfs`.
void load_psfs(const config::Config& config, Input& input, Files& files);

}  // namespace maxent::run
