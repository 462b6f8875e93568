#include <gtest/gtest.h>

#include <cmath>

#include "solver/kernel.hpp"
#include "solver/random.hpp"
#include "solver/solver.hpp"

namespace maxent {
namespace {

TEST(Rewriting, ARegionOfAnOversampledGridMatchesTheWholeImage) {
  const Extent frame{1, 30, 70};
  const auto data = std::make_shared<Image>(frame);
  for (std::uint64_t key = 0; float& value : data->pixels()) value = static_cast<float>(100 + 20 * uniform_from(key++));
  Psf psf{gaussian_kernel({0, 3, 3})};
  psf.grid.columns = 4;
  for (const double fwhm : {2.5, 3.0, 3.5, 4.0}) {
    psf.grid.psfs.push_back(std::make_shared<Psf>(Psf{gaussian_kernel({0, fwhm, fwhm})}));
  }
  const Problem whole{.settings = {.noise = {.sigma = 6},
                                   .entropy = {.prior = Prior::gradient, .alpha = 0.05},
                                   .tolerance = 3e-4,
                                   .oversample = {1, 2, 2}},
                      .planes = {{.data = data, .psf = std::make_shared<Psf>(psf)}}};
  const Box region{{0, 7, 5}, {1, 11, 17}};
  std::vector problems{whole, whole};
  const auto everywhere = std::make_shared<Image>(frame);
  const auto part = std::make_shared<Image>(frame, -1);
  problems[0].planes[0].image = everywhere;
  problems[1].planes[0].image = part;
  problems[1].planes[0].region = region;

  const Summary summary = Solver({.devices = {"cpu"}}).reconstruct(problems);
  for_each_pixel(frame, [&](const Extent& at) {
    const bool is_inside = volume(intersection({at, {1, 1, 1}}, region).size) > 0;
    ASSERT_NEAR((*part)(at), is_inside ? (*everywhere)(at) : -1, 0.3);
  });
  ASSERT_EQ(summary.problems[1].planes.size(), 1U);
  for (const TileSummary& tile : summary.problems[1].planes[0].tiles) {
    EXPECT_EQ(intersection(tile.owned, region), tile.owned);
  }
}

}  // namespace
}  // namespace maxent
