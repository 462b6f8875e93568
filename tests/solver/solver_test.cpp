// The library as its callers see it, with every choice given.
#include <cmath>

#include "solver/kernel.hpp"
#include "tests/solver/scenes.hpp"

namespace maxent::testing {
namespace {

class Solve : public OnEachDevice {
 protected:
  Image solved(const Problem& problem) {
    EXPECT_TRUE(run(solver, problem).converged);
    return result_of(problem);
  }
  Observation observed(const Extent& size, double sigma) {
    return observe(sky(size, random), lopsided_psf(size[0] > 1 ? Extent{7, 9, 9} : Extent{1, 15, 17}), sigma, random);
  }
  static Problem with_prior(Problem problem, Prior prior) {
    if (prior != Prior::pixel) problem.settings.entropy = {.prior = prior, .alpha = 0.05, .is_signed = false};
    return problem;
  }

  Random random{11};
  Solver solver{resources()};
};

TEST_P(Solve, TilingChangesTheCostAndNotTheAnswer) {
  for (const double sigma : {0.0, 3.0}) {
    const Observation observation = observed({1, 120, 150}, sigma);
    for (const Prior prior : {Prior::pixel, Prior::gradient, Prior::curvature}) {
      Problem problem = with_prior(fixed_problem(observation, sigma), prior);
      problem.settings.tiles.size = {1, 1000, 1000};
      problem.settings.tolerance = 1e-4;
      const Image optimum = solved(problem);
      problem.settings.tiles.size = {1, 40, 56};
      problem.settings.tolerance.reset();
      EXPECT_LT(deviation(solved(problem), optimum), 3e-3)
          << "sigma " << sigma << ", prior " << static_cast<int>(prior);
      EXPECT_LT(rms_difference(optimum, observation.truth), 0.9 * rms_difference(observation.data, observation.truth));
    }
  }
}

TEST_P(Solve, VolumesAreSeamlessToo) {
  Problem problem = with_prior(fixed_problem(observed({46, 28, 50}, 0), 0), Prior::gradient);
  problem.settings.pixel_size = {2, 1, 1};
  problem.settings.tiles.size = {1000, 1000, 1000};
  const Image whole = solved(problem);
  problem.settings.tiles.size = {20, 20, 21};
  EXPECT_LT(deviation(solved(problem), whole), 4e-3);
}

TEST_P(Solve, AnAwkwardSizeRunsAtAFastOneWithinThePlannedMemory) {
  Problem problem = fixed_problem(observed({1, 723 + 14, 723 + 16}, 0), 0);
  problem.settings.tiles.size = {1, 723, 723};
  problem.settings.max_iterations = 3;
  ASSERT_EQ(problem.planes[0].data->extent(), (Extent{1, 723, 723}));
  const Plan plan = solver.plan(problem);
  EXPECT_EQ(plan.field, (Extent{1, 768, 768}));
  const Summary summary = solver.reconstruct({&problem, 1});
  EXPECT_NEAR(static_cast<double>(plan.memory_bytes) / static_cast<double>(summary.memory_bytes), 1, 0.05);
  EXPECT_FALSE(summary.problems[0].converged);
  EXPECT_EQ(summary.problems[0].planes[0].tiles[0].iterations, 3);
}

TEST_P(Solve, AnImageLargerThanTheMemoryLimitStreamsThroughTheArena) {
  const Problem problem = fixed_problem(observed({1, 420, 420}, 0), 0);
  const Image unlimited = solved(problem);
  Resources tight = resources();
  tight.memory_limit = 2'000'000;
  Solver limited(tight);
  const Plan plan = limited.plan(problem);
  EXPECT_GT(plan.tiles, 2 * plan.slots);
  EXPECT_LE(limited.reconstruct({&problem, 1}).memory_bytes, 2'000'000);
  EXPECT_LT(deviation(result_of(problem), unlimited), 4e-3);

  tight.memory_limit = 50'000;
  EXPECT_THROW(Solver(tight).reconstruct({&problem, 1}), InputError);
}

TEST_P(Solve, AResultDependsOnNeitherEarlierRunsNorOtherProblems) {
  std::vector<Problem> problems;
  for (const Index width : {7, 9, 11, 13, 7}) {
    problems.push_back(
        fixed_problem(observe(sky({1, 60 + 8, 50 + width}, random), lopsided_psf({1, 9, width}), 2, random), 2));
  }
  const Image alone = solved(problems[3]);
  solver.reconstruct(problems);
  EXPECT_LT(deviation(result_of(problems[3]), alone), 1e-6);
  EXPECT_EQ(rms_difference(solved(problems[3]), alone), 0);
}

TEST_P(Solve, MapsOfOneValueEqualThatValue) {
  const Observation observation = observed({1, 70, 90}, 3);
  const auto flat = [&](float value) { return std::make_shared<Image>(observation.data.extent(), value); };
  Problem problem = fixed_problem(observation, 3);
  problem.settings.tolerance = 1e-4;
  problem.planes[0].background = {4};
  problem.planes[0].exposure = {2};
  const Image expected = solved(problem);
  EXPECT_NEAR(2 * mean_of(expected) + 4, mean_of(observation.data), 0.02 * mean_of(observation.data));

  Plane& plane = problem.planes[0];
  plane.background = {0, flat(4)};
  plane.exposure = {1, flat(2)};
  plane.mask = flat(255);
  problem.settings.noise = {};
  for (const auto& [kind, value] :
       {std::pair(NoiseMapKind::sigma, 3.F), {NoiseMapKind::variance, 9.F}, {NoiseMapKind::weight, 1 / 9.F}}) {
    plane.noise_map = flat(value);
    plane.noise_map_kind = kind;
    EXPECT_LT(deviation(solved(problem), expected), 5e-4);
  }
}

TEST_P(Solve, SmallHolesAreFilledAndLargeOnesAreNan) {
  Observation observation = observed({1, 110, 110}, 2);
  auto mask = std::make_shared<Image>(observation.data.extent(), 1);
  for_each_pixel({1, 40, 40}, [&](const Extent& at) {
    (*mask)(0, 50 + at[1], 50 + at[2]) = 0;
    observation.data(0, 50 + at[1], 50 + at[2]) = 1e6;
  });
  Problem problem = with_prior(fixed_problem(observation, 2), Prior::gradient);
  observation.data(0, 20, 20) = NAN;
  observation.data(0, 20, 21) = INFINITY;
  const auto residual = std::make_shared<Image>(observation.data.extent());
  problem.planes[0].data = std::make_shared<Image>(observation.data);
  problem.planes[0].mask = mask;
  problem.planes[0].residual = residual;
  const Image image = solved(problem);
  EXPECT_NEAR(image(0, 20, 20), observation.truth(0, 20, 20), 0.4 * observation.truth(0, 20, 20));
  EXPECT_TRUE(std::isnan(image(0, 70, 70)));
  EXPECT_LT(image(0, 49, 70), 1000);
  EXPECT_TRUE(std::isnan((*residual)(0, 20, 21)));
  EXPECT_LT(std::abs((*residual)(0, 30, 30)), 5);
}

TEST_P(Solve, ARegionMatchesTheWholeAndAWarmStartSavesIterations) {
  Problem problem = fixed_problem(observed({1, 150, 150}, 3), 3);
  const int cold = run(solver, problem).planes[0].tiles[0].iterations;
  const auto whole = std::make_shared<Image>(result_of(problem));
  const Box region{{0, 40, 70}, {1, 50, 64}};
  problem.planes[0].start = whole;
  EXPECT_LT(run(solver, problem).planes[0].tiles[0].iterations, cold);

  problem.planes[0].region = region;
  problem.planes[0].image = std::make_shared<Image>(whole->extent(), -1);
  const Image part = solved(problem);
  EXPECT_LT(deviation({part, region}, {*whole, region}), 5e-3);
  EXPECT_EQ(part(0, 39, 80), -1);
}

TEST_P(Solve, AnIcfSmoothsTheImageAndKeepsItsFlux) {
  Problem problem = fixed_problem(observed({1, 90, 90}, 3), 3);
  const auto roughness = [](const Image& image) {
    const Extent size{1, image.extent()[1], image.extent()[2] - 1};
    return rms_difference({image, {{}, size}}, {image, {{0, 0, 1}, size}});
  };
  const Image sharp = solved(problem);
  problem.settings.entropy.icf = 2;
  const Image smooth = solved(problem);
  EXPECT_LT(roughness(smooth), 0.95 * roughness(sharp));
  EXPECT_NEAR(mean_of(smooth) / mean_of(sharp), 1, 0.01);
}

TEST_P(Solve, CancellingLeavesTheSolverUsable) {
  Problem problem = fixed_problem(observed({1, 150, 150}, 3), 3);
  problem.settings.tiles.size = {1, 50, 50};
  const Image expected = solved(problem);
  int polls = 0;
  EXPECT_THROW(solver.reconstruct({&problem, 1}, {.cancelled = [&] { return ++polls > 5; }}), Cancelled);
  Progress last;
  solver.reconstruct({&problem, 1}, {.progress = [&](const Progress& progress) { last = progress; }});
  EXPECT_EQ(last.tiles_done, 9);
  EXPECT_EQ(last.tiles, 9);
  EXPECT_EQ(rms_difference(result_of(problem), expected), 0);
}

TEST_P(Solve, TwoDevicesShareTheTiles) {
  Problem problem = fixed_problem(observed({1, 150, 150}, 0), 0);
  problem.settings.tiles.size = {1, 50, 50};
  const Image expected = solved(problem);
  Solver pair({{GetParam(), GetParam()}});
  run(pair, problem);
  EXPECT_LT(deviation(result_of(problem), expected), 1e-5);
}

TEST_P(Solve, APsfLargerThanTheImageLosesNothing) {
  const Observation observation = observe(Image({1, 9 + 14, 5 + 16}, 50), lopsided_psf(), 1e-3, random);
  const Image image = solved(fixed_problem(observation, 1));
  EXPECT_LT(deviation(image, observation.truth), 1e-3);
}

INSTANTIATE_ON_EACH_DEVICE(Solve);

}  // namespace
}  // namespace maxent::testing
