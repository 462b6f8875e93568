#include "tests/solver/scenes.hpp"

#include <cmath>
#include <numeric>

#include "solver/kernel.hpp"

namespace maxent::testing {

void OnEachDevice::SetUp() {
  if (GetParam() != "cpu" && devices().size() == 1) GTEST_SKIP() << "no GPU";
}

Image uniform_noise(const Extent& size, Random& random, float low, float high) {
  Image image(size);
  std::uniform_real_distribution<float> draw(low, high);
  for (float& value : image.pixels()) value = draw(random);
  return image;
}

Image lopsided_psf(const Extent& size) {
  Image psf(size);
  for_each_pixel(size, [&](const Extent& at) {
    const auto blob = [&](Index z, Index y, Index x) {
      return std::exp(-(std::pow(at[0] - size[0] / 2 - z, 2) + std::pow(at[1] - size[1] / 2 - y, 2) +
                        std::pow(at[2] - size[2] / 2 - x, 2)) /
                      3.4);
    };
    psf(at) = static_cast<float>(blob(0, 0, 0) + 0.15 * blob(size[0] / 4, size[1] / 4, -size[2] / 4));
  });
  return psf;
}

Image sky(const Extent& size, Random& random, float brightest) {
  const auto smoothed = [&](double fwhm, auto fill) {
    const Image kernel = gaussian_kernel({size[0] > 1 ? std::min(fwhm, 4.0) : 0, fwhm, fwhm});
    Image field = uniform_noise(grown({{}, size}, reach_of(kernel)).size, random);
    for (float& value : field.pixels()) value = fill(value);
    return convolve_valid(field, kernel);
  };
  Image image = smoothed(9, [](float value) { return 20 * value; });
  const Image stars =
      smoothed(1.8, [&](float value) { return value > 0.996F ? brightest * std::pow((1 - value) * 250, 4.F) : 0; });
  for_each_pixel(size,
                 [&](const Extent& at) { image(at) = 25 * std::exp(0.7F * image(at)) + std::max(stars(at), 0.F); });
  return image;
}

Observation observe(const Image& sky, const Image& psf, double sigma, Random& random) {
  const auto shared = std::make_shared<Psf>(Psf{psf});
  const Image kernel = centred_kernel(*shared);
  Image data = convolve_valid(sky, kernel);
  for (float& value : data.pixels()) {
    value = sigma > 0 ? std::normal_distribution<float>(value, static_cast<float>(sigma))(random)
                      : static_cast<float>(std::poisson_distribution<int>(std::max(value, 1e-9F))(random));
  }
  return {{sky, {reach_of(kernel), data.extent()}}, data, shared};
}

Problem problem_for(const Observation& observation) {
  return {.planes = {{.data = std::make_shared<Image>(observation.data),
                      .psf = observation.psf,
                      .image = std::make_shared<Image>(observation.data.extent())}}};
}

Problem fixed_problem(const Observation& observation, double sigma) {
  Problem problem = problem_for(observation);
  const double level = mean_of(observation.data);
  problem.settings.noise =
      sigma > 0 ? NoiseSettings{.sigma = sigma} : NoiseSettings{.gain = 1, .offset = 0, .read_noise = 0};
  problem.settings.entropy = {.prior = Prior::pixel,
                              .alpha = sigma > 0 ? 0.02 * level / (sigma * sigma) : 0.02,
                              .default_level = level,
                              .is_signed = false};
  return problem;
}

const Image& result_of(const Problem& problem, std::size_t plane) {
  return dynamic_cast<const Image&>(*problem.planes[plane].image);
}

ProblemSummary run(Solver& solver, const Problem& problem) {
  return solver.reconstruct({&problem, 1}).problems.front();
}

double deviation(const Image& image, const Image& reference) {
  const double level = std::abs(mean_of(reference));
  double sum = 0;
  for_each_pixel(image.extent(), [&](const Extent& at) {
    sum += std::pow((image(at) - reference(at)) / (std::abs(reference(at)) + level), 2);
  });
  return std::sqrt(sum / static_cast<double>(volume(image.extent())));
}

double rms_difference(const Image& a, const Image& b) {
  double sum = 0;
  for_each_pixel(a.extent(), [&](const Extent& at) { sum += std::pow(a(at) - b(at), 2); });
  return std::sqrt(sum / static_cast<double>(volume(a.extent())));
}

double mean_of(const Image& image) {
  return std::accumulate(image.pixels().begin(), image.pixels().end(), 0.0) /
         static_cast<double>(volume(image.extent()));
}

}  // namespace maxent::testing
