// Host-side work before a solve: kernels, validation, tiling, and the hand-over from a failed device.
#include <atomic>
#include <cmath>

#include "kernels/cuda/fused_shapes.hpp"
#include "kernels/device_error.hpp"
#include "solver/job.hpp"
#include "solver/kernel.hpp"
#include "solver/measurements/formulation.hpp"
#include "tests/solver/scenes.hpp"

namespace maxent::testing {
namespace {

Image gaussian_at(const Extent& size, double y, double x, float peak) {
  Image psf(size);
  for_each_pixel(size, [&](const Extent& at) {
    psf(at) =
        peak * static_cast<float>(std::exp(
                   -(std::pow(static_cast<double>(at[1]) - y, 2) + std::pow(static_cast<double>(at[2]) - x, 2)) / 8));
  });
  return psf;
}

Image middle_of(const Image& kernel) {
  return {kernel, {{0, kernel.extent()[1] / 2 - 6, kernel.extent()[2] / 2 - 6}, {1, 13, 13}}};
}

TEST(Kernel, ScalePaddingAndParityChangeNothing) {
  const Image expected = middle_of(centred_kernel({gaussian_at({1, 25, 25}, 12, 12, 1)}));
  EXPECT_LT(rms_difference(middle_of(centred_kernel({gaussian_at({1, 40, 32}, 14, 20, 6e4)})), expected), 1e-8);
  EXPECT_LT(rms_difference(middle_of(centred_kernel({gaussian_at({1, 26, 26}, 12.5, 12.5, 1e-20F)})), expected),
            1e-3 * expected(0, 6, 6));
}

TEST(Kernel, AGivenOriginKeepsAnOffset) {
  const Image kernel = centred_kernel({gaussian_at({1, 25, 25}, 12, 15, 1), {{0, 12, 12}}});
  const Index peak = std::ranges::max_element(kernel.pixels()) - kernel.pixels().begin();
  EXPECT_EQ(position_of(peak, kernel.extent())[2], kernel.extent()[2] / 2 + 3);
}

TEST(Validation, ErrorsNameTheKey) {
  Random random(1);
  const Problem good =
      problem_for({{}, uniform_noise({1, 20, 20}, random), std::make_shared<Psf>(Psf{lopsided_psf()})});
  EXPECT_NO_THROW(validate(good));
  const std::vector<std::pair<std::string, std::function<void(Problem&)>>> faults{
      {"noise.sigma", [](Problem& bad) { bad.settings.noise.sigma = -2; }},
      {"noise:", [](Problem& bad) { bad.settings.noise = {.sigma = 1, .gain = 2}; }},
      {"entropy.alpha", [](Problem& bad) { bad.settings.entropy.alpha = NAN; }},
      {"entropy.default", [](Problem& bad) { bad.settings.entropy = {.prior = Prior::gradient, .default_level = 1}; }},
      {"mask",
       [](Problem& bad) {
         bad.planes[0].mask = std::make_shared<Image>(Extent{1, 20, 21});
       }},
      {"exposure", [](Problem& bad) { bad.planes[0].exposure.value = 0; }},
      {"psf",
       [](Problem& bad) {
         bad.planes[0].psf = std::make_shared<Psf>(Psf{Image({1, 3, 3})});
       }},
      {"psf.origin",
       [](Problem& bad) {
         bad.planes[0].psf = std::make_shared<Psf>(Psf{lopsided_psf(), {{0, 99, 0}}});
       }},
  };
  for (const auto& [key, spoil] : faults) {
    Problem problem = good;
    spoil(problem);
    try {
      validate(problem);
      ADD_FAILURE() << key << " was accepted";
    } catch (const InputError& error) {
      EXPECT_TRUE(std::string(error.what()).starts_with(key)) << error.what();
    }
  }
}

TEST(Tiling, RandomRegionsAreCoveredOnceByTilesThatFitTheirFields) {
  Random random(3);
  const auto between = [&](Index low, Index high) { return std::uniform_int_distribution<Index>(low, high)(random); };
  const auto backend = make_cpu_backend(6);
  for (int round = 0; round < 150; ++round) {
    TilingRequest request{.frame = {round % 3 == 0 ? between(2, 200) : 1, between(1, 3000), between(1, 3000)}};
    for (int axis = 0; axis < 3; ++axis) {
      request.region.origin[axis] = round % 2 * between(0, request.frame[axis] - 1);
      request.region.size[axis] = request.frame[axis] - request.region.origin[axis];
      request.footprint.halo[axis] = between(0, 30);
      request.footprint.reach[axis] = request.frame[axis] > 1 ? between(0, 20) : 0;
    }
    if (round % 5 == 0) request.owned = {between(20, 100), between(100, 400), between(100, 400)};
    const Index budget = request.owned ? Index{1} << 40 : between(200, 2000) * 1'000'000;
    const Tiling tiling = plan_tiling(request, *backend, budget);
    EXPECT_LE(backend->bytes(tiling.kind, {}, true), budget);
    std::vector<TileTask> tasks;
    append_tasks(request, tiling, {}, tasks);
    Index covered = 0;
    for (const TileTask& task : tasks) {
      ASSERT_GT(volume(task.owned.size), 0);
      ASSERT_EQ(intersection(task.owned, request.region), task.owned);
      covered += volume(task.owned.size);
      for (int axis = 0; axis < 3; ++axis) ASSERT_LE(task.parameters.domain.high[axis], tiling.kind.field[axis]);
    }
    ASSERT_EQ(covered, volume(request.region.size)) << "round " << round;
  }
}

TEST(Tiling, SmallerCardsGetOnlyKernelsThatFitTheirSharedMemory) {
  constexpr Index pascal = Index{48} * 1024;
  constexpr Index turing = Index{64} * 1024;
  EXPECT_TRUE(cuda::fits_on_chip({1, 96, 96}, pascal));
  EXPECT_FALSE(cuda::fits_on_chip({1, 128, 128}, turing));
  EXPECT_TRUE(cuda::has_fused_kernels({1, 128, 128}, pascal));
  EXPECT_FALSE(cuda::has_fused_kernels({1, 512, 768}, pascal));
  EXPECT_TRUE(cuda::has_fused_kernels({1, 512, 768}, turing));
  EXPECT_FALSE(cuda::has_fused_kernels({1, 512, 2048}, turing));
}

/// The CPU, with memory that runs out above `most_bytes`.
class FaultyBackend final : public Backend {
 public:
  explicit FaultyBackend(Index most_bytes) : most_bytes_(most_bytes) {}

  [[nodiscard]] std::string name() const override { return "faulty"; }
  [[nodiscard]] std::string describe(Path path) const override { return cpu_->describe(path); }
  [[nodiscard]] Index available_bytes() const override { return cpu_->available_bytes(); }
  [[nodiscard]] std::optional<PathCost> best_path(const Extent& field) const override { return cpu_->best_path(field); }
  [[nodiscard]] Crew crew(const ArenaKind& /*kind*/, Index tiles) const override { return {.slots_each = tiles}; }
  [[nodiscard]] Index bytes(const ArenaKind& kind, const ArenaSize& size, bool exact) const override {
    return cpu_->bytes(kind, size, exact);
  }
  [[nodiscard]] std::unique_ptr<TileBatch> make_batch(const ArenaKind& kind, const ArenaSize& size,
                                                      int threads) const override {
    if (bytes(kind, size, true) > most_bytes_) throw std::bad_alloc();
    return cpu_->make_batch(kind, size, threads);
  }

 private:
  std::unique_ptr<Backend> cpu_ = make_cpu_backend(1);
  Index most_bytes_;
};

/// Fails once, as a card would, in the middle of a run.
class FailingSink final : public Sink {
 public:
  explicit FailingSink(SinkPointer sink) : sink_(std::move(sink)) {}
  void write(const Box& box, const float* pixels, const Pitch& pitch) override {
    if (++writes_ == 3) throw DeviceError("fell off the bus");
    sink_->write(box, pixels, pitch);
  }

 private:
  SinkPointer sink_;
  std::atomic<int> writes_ = 0;
};

class Scheduling : public ::testing::Test {
 protected:
  Scheduling() {
    problem.settings.tiles.size = {1, 32, 32};
    problem.settings.max_iterations = 500;
    Solver solver({{"cpu"}});
    run(solver, problem);
    expected = result_of(problem);
    problem.planes[0].image = image = std::make_shared<Image>(expected.extent());
  }

  Scheduler::Accounts solve_on(const std::vector<Index>& memories) {
    Scheduler scheduler(
        [&] {
          Scheduler::Backends backends;
          for (const Index bytes : memories) backends.push_back(std::make_unique<FaultyBackend>(bytes));
          return backends;
        },
        std::nullopt);
    Instruments instruments;
    const auto formulation = formulate_blur(problem, instruments);
    formulation->calibrate();
    solve(scheduler, formulation->jobs(), {});
    EXPECT_LT(deviation(*image, expected), 4e-3);
    return scheduler.settle_accounts();
  }

  Random random{5};
  Problem problem = fixed_problem(observe(sky({1, 120, 120}, random), lopsided_psf(), 0, random), 0);
  Image expected;
  std::shared_ptr<Image> image;
};

TEST_F(Scheduling, TooLittleFreeMemoryMeansASmallerArena) { EXPECT_LE(solve_on({2'000'000}).peak_bytes, 2'000'000); }

TEST_F(Scheduling, ADeviceThatCannotStartIsLeftOut) { EXPECT_EQ(solve_on({0, 1 << 30}).notes.size(), 1); }

TEST_F(Scheduling, ADeviceThatFailsHandsItsTilesToTheOthers) {
  problem.planes[0].image = std::make_shared<FailingSink>(image);
  EXPECT_EQ(solve_on({1 << 30, 1 << 30}).notes.size(), 1);
}

TEST_F(Scheduling, TheLastDeviceFailsTheRun) {
  problem.planes[0].image = std::make_shared<FailingSink>(image);
  EXPECT_THROW(solve_on({1 << 30}), DeviceError);
}

}  // namespace
}  // namespace maxent::testing
