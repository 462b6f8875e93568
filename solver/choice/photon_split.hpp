// Cross-validation for sparse counts: trials see most of the photons, and are judged on predicting the rest.
//
// With a photon in every tenth pixel, squared error hardly minds a model that puts a bump on each of them, and
// nothing in between. The likelihood of other photons does.
#pragma once

#include "solver/choice/patches.hpp"
#include "solver/choice/search.hpp"

namespace maxent {

bool are_sparse_counts(const NoiseSettings& noise, const Typical& typical);

std::unique_ptr<Judge> make_photon_split_judge(std::span<const Job> jobs, const std::vector<Patch>& patches);

}  // namespace maxent
