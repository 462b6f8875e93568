// One convolution of 2^26 pixels: the fused kernels, through an index list, against cuFFT's R2C, multiply and C2R.
// Prints a JSON object a line.
#include <cstdio>
#include <numeric>
#include <random>

#include "kernels/cuda/batched_fft.cuh"
#include "kernels/general_convolver.hpp"
#include "solver/engine/backend.hpp"
#include "solver/engine/tiling.hpp"
#include "solver/kernel.hpp"
#include "solver/stopwatch.hpp"

namespace maxent {
namespace {

constexpr Index pixels = Index{1} << 26;

/// The median over several rounds of the seconds that one call takes.
template <class Launch, class Wait>
double seconds_for(Launch launch, Wait wait) {
  constexpr int calls = 20;
  std::array<double, 5> rounds{};
  for (double& seconds : rounds) {
    wait();
    const Stopwatch stopwatch;
    for (int call = 0; call < calls; ++call) launch();
    wait();
    seconds = stopwatch.seconds() / calls;
  }
  std::ranges::sort(rounds);
  return rounds[rounds.size() / 2];
}

/// `copy_seconds` gets the time of a plain copy of the pixels.
double library_seconds(const Extent& field, int tiles, const std::vector<float>& noise, double& copy_seconds) {
  cuda::Executor executor(0, Grid(field), tiles);
  const FftLayout layout = FftLayout::of(FftLayout::Kind::real, Grid(field));
  const cuda::BatchedFft fft(executor, layout, tiles);
  const auto images = executor.allocate<float>(pixels);
  const auto results = executor.allocate<float>(pixels);
  const auto spectra = executor.allocate<Complex>(tiles * layout.spectrum_distance);
  const auto transfer = executor.allocate<Complex>(layout.spectrum_distance);
  const auto zeros = executor.allocate<int>(tiles);
  executor.copy(images.get(), noise.data(), 4 * pixels);
  fft.forward(images.get(), transfer.get(), 1);
  const auto wait = [&] { executor.wait(); };
  copy_seconds = seconds_for([&] { executor.copy(results.get(), images.get(), 4 * tiles * volume(field)); }, wait);
  return seconds_for(
      [&] {
        fft.forward(images.get(), spectra.get(), tiles);
        executor.for_indices(
            {zeros.get(), tiles}, static_cast<int>(layout.spectrum_size()),
            MultiplySpectra{spectra.get(), transfer.get(), layout.spectrum_distance, {zeros.get(), false}});
        fft.inverse(spectra.get(), results.get(), tiles);
      },
      wait);
}

double fused_seconds(const Extent& field, int tiles, const std::vector<float>& noise) {
  const ArenaKind kind{field, Path::fused};
  const auto batch = make_cuda_backend(0)->make_batch(kind, {tiles, 1, 1}, 1);
  auto data = std::make_shared<Image>(field);
  std::copy_n(noise.begin(), volume(field), data->data());
  const Plane plane{.data = data};
  const TileParameters parameters{.unit = 1, .exposure = 1, .variance = 1, .level = 1, .default_level = 1};
  std::vector<TileTask> tasks;
  append_tasks({.frame = field}, {kind, {{{0, field[0]}, {0, field[1]}, {0, field[2]}}}},
               {.parameters = parameters,
                .plane = &plane,
                .response = std::make_shared<Response>(Response{gaussian_kernel({0, 2, 2})})},
               tasks);
  batch->clear();
  for (int slot = 0; slot < tiles; ++slot) batch->admit(std::array{Occupant{slot, &tasks.front()}});
  return seconds_for([&] { batch->apply(tiles, Layer::root, Layer::work, false); }, [&] { batch->compact(); });
}

}  // namespace
}  // namespace maxent

/// The arguments are tile sides.
int main(int count, char** arguments) {
  using namespace maxent;
  std::vector<float> noise(pixels);
  std::ranges::generate(noise, [random = std::minstd_rand()]() mutable { return 1e-9F * random(); });
  for (const char* argument : std::span(arguments, count).subspan(1)) {
    const Index side = std::stoi(argument);
    const auto tiles = static_cast<int>(pixels / (side * side));
    const double gigapixels = 1e-9 * tiles * side * side;
    double copy = 0;
    const double library = library_seconds({1, side, side}, tiles, noise, copy);
    std::printf("{\"side\": %d, \"copy\": %.0f, \"cufft\": %.1f, \"fused\": %.1f}\n", static_cast<int>(side),
                gigapixels / copy, gigapixels / library, gigapixels / fused_seconds({1, side, side}, tiles, noise));
  }
}
