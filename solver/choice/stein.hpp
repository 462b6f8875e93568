// Stein's unbiased estimate of the error of a deblurred image, by Monte Carlo.
//
// The filter G = 1 / sqrt(|H|^2 + lambda) undoes the blur wherever the data say anything, so |G (u - truth)|^2, for
// the model u of the data d, is close to the error of the image itself. Up to a constant its expectation is that of
//
//   |G (d - u(d))|^2 + 2 (G p) . G (u(d + p) - u(d)) / epsilon^2
//
// for a random probe p with epsilon times the size of the noise. So each trial is two solves.
#pragma once

#include "solver/choice/patches.hpp"
#include "solver/choice/search.hpp"

namespace maxent {

/// `jobs` are the problem's planes, with the noise and the floor chosen.
std::unique_ptr<Judge> make_stein_judge(std::span<const Job> jobs, const std::vector<Patch>& patches);

}  // namespace maxent
