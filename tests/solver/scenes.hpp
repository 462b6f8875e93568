// Seeded scenes, and a fixture that runs a test on each device.
#pragma once

#include <gtest/gtest.h>

#include <random>

#include "solver/solver.hpp"

namespace maxent::testing {

using Random = std::mt19937_64;

/// Skips, visibly, where there is no GPU.
class OnEachDevice : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override;
  [[nodiscard]] static Resources resources() { return {{GetParam()}}; }
};

#define INSTANTIATE_ON_EACH_DEVICE(suite) \
  INSTANTIATE_TEST_SUITE_P(On, suite, ::testing::Values("cpu", "cuda"), [](const auto& test) { return test.param; })

Image uniform_noise(const Extent& size, Random& random, float low = -1, float high = 1);

/// A round core and a faint lobe off both axes, so that a flipped or transposed PSF shows.
Image lopsided_psf(const Extent& size = {1, 15, 17});

/// Compact sources of up to `brightest` on patchy emission of about 30.
Image sky(const Extent& size, Random& random, float brightest = 3000);

struct Observation {
  Image truth, data;
  std::shared_ptr<const Psf> psf;
};

/// Light from outside the frame blurs into it. A `sigma` of 0 gives photon noise.
Observation observe(const Image& sky, const Image& psf, double sigma, Random& random);

/// One plane, with a sink for its image.
Problem problem_for(const Observation& observation);
/// The classic entropy, with every choice given.
Problem fixed_problem(const Observation& observation, double sigma);

const Image& result_of(const Problem& problem, std::size_t plane = 0);
ProblemSummary run(Solver& solver, const Problem& problem);

/// The RMS of (image - reference) / (|reference| + its mean).
double deviation(const Image& image, const Image& reference);
double rms_difference(const Image& a, const Image& b);
double mean_of(const Image& image);

}  // namespace maxent::testing
