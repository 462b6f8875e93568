// What a batch's job may say, beyond that of a single run.
#pragma once

#include <array>

#include "app/config/schema.hpp"

namespace maxent::batch {

/// A list under `name` gives `target` each of its values in turn. In templates the value is `{leaf}`.
struct Sweep {
  std::string_view name;
  std::string_view target;
};

inline constexpr std::array<Sweep, 13> sweeps{{{"sweep.psf", "psf.file"},
                                               {"sweep.fwhm", "psf.fwhm"},
                                               {"sweep.beta", "psf.beta"},
                                               {"sweep.background", "background"},
                                               {"sweep.sigma", "noise.sigma"},
                                               {"sweep.gain", "noise.gain"},
                                               {"sweep.prior", "entropy.prior"},
                                               {"sweep.alpha", "entropy.alpha"},
                                               {"sweep.default", "entropy.default"},
                                               {"sweep.icf", "entropy.icf"},
                                               {"sweep.signed", "entropy.signed"},
                                               {"sweep.tolerance", "solver.tolerance"},
                                               {"sweep.max_iterations", "solver.max_iterations"}}};

const config::Schema& batch_schema();

}  // namespace maxent::batch
