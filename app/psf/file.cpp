#include "app/psf/file.hpp"

#include <fmt/format.h>

#include <cmath>

#include "solver/errors.hpp"
#include "solver/kernel.hpp"
#include "solver/psf/clean.hpp"

namespace maxent::psf {

std::array<std::optional<double>, 3> stated_sampling(const formats::PixelSize& psf, const formats::PixelSize& data) {
  const auto psf_unit = formats::micrometres_in(psf.unit);
  const auto data_unit = formats::micrometres_in(data.unit);
  if (!(psf_unit && data_unit) && (psf.unit.empty() || psf.unit != data.unit)) return {};
  const auto ratio = [&](std::optional<double> psf_step, std::optional<double> data_step) -> std::optional<double> {
    if (!psf_step || !data_step) return std::nullopt;
    return *data_step * data_unit.value_or(1) / (*psf_step * psf_unit.value_or(1));
  };
  return {ratio(psf.z, data.z), ratio(psf.y, data.y), ratio(psf.x, data.x)};
}

bool needs_resampling(const Point& step) {
  constexpr double rounding = 0.01;
  return std::ranges::any_of(step, [](double ratio) { return std::abs(ratio - 1) > rounding; });
}

Psf prepared(Psf psf, const Point& step, bool may_clean) {
  constexpr double largest_step = 20;
  const auto add_note = [&](const std::string& sentence) { psf.note += (psf.note.empty() ? "" : " ") + sentence; };
  if (auto cleaned = may_clean ? cleaned_psf(psf.pixels) : std::nullopt) {
    psf.pixels = std::move(cleaned->pixels);
    add_note(
        fmt::format("An offset of {:.4g} and noise of {:.2g} were taken out of the PSF; `psf.clean: false` keeps them.",
                    cleaned->offset, cleaned->noise));
  }
  if (!needs_resampling(step)) return psf;

  const std::string steps =
      fmt::format("{:.4g}", fmt::join(step.begin() + (psf.pixels.extent()[0] > 1 ? 0 : 1), step.end(), " x "));
  const Point size = point_at(psf.pixels.extent());
  if (std::ranges::max(step) > largest_step || std::ranges::min(step) < 1 / largest_step ||
      size[0] * size[1] * size[2] / (step[0] * step[1] * step[2]) > 0x1p28) {
    throw InputError(fmt::format(
        "an output pixel would measure {} of its pixels; if the metadata is wrong, set psf.sampling", steps));
  }
  validate(psf);
  psf.pixels = rescaled_kernel(centred_kernel(psf), step);
  psf.origin = point_at(reach_of(psf.pixels));
  add_note(fmt::format("The PSF was resampled: an output pixel measures {} of its own.", steps));
  return psf;
}

Psf as_grid(std::vector<Psf> psfs, Index columns) {
  const Index rows = std::ssize(psfs) / columns;
  Psf middle = psfs[rows / 2 * columns + columns / 2];
  if (psfs.size() == 1) return middle;
  middle.grid.columns = columns;
  for (Psf& psf : psfs) middle.grid.psfs.push_back(std::make_shared<const Psf>(std::move(psf)));
  return middle;
}

std::string widths_text(const Image& psf) {
  const Point widths = half_maximum_widths(read_padded(psf, grown({{}, psf.extent()}, {1, 1, 1})),
                                           grown({brightest_pixel(psf)}, {-1, -1, -1}).origin);
  return fmt::format("{:.3g}", fmt::join(widths.begin() + (psf.extent()[0] > 1 ? 0 : 1), widths.end(), " x "));
}

}  // namespace maxent::psf
