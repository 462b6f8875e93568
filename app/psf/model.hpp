// PSFs from formulas, as a config describes them.
#pragma once

#include "app/config/config.hpp"
#include "app/formats/description.hpp"
#include "solver/problem.hpp"

namespace maxent::psf {

/// What a model needs to know of the image that it is for.
struct Subject {
  const formats::Description& description;
  std::size_t channel = 0;
  Extent extent{};  ///< of a plane or volume
  Extent oversample{1, 1, 1};
};

bool is_microscope(const config::Config& config, std::size_t item);

/// The reach in input pixels that `psf.size` asks for.
std::optional<Extent> given_reach(const config::Config& config, std::size_t item, bool is_volume);

/// The model that entry `item` of the config's `psf` describes, on the output's grid. `identity` differs wherever the
/// model would, and `make` does the work.
struct Model {
  std::string identity;
  std::function<Psf()> make;
};
Model model_for(const config::Config& config, std::size_t item, const Subject& subject);

}  // namespace maxent::psf
