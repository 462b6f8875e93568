#include "app/psf/model.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numbers>

#include "solver/kernel.hpp"
#include "solver/psf/microscope.hpp"
#include "solver/psf/models.hpp"

namespace maxent::psf {
namespace {

using config::Config;

constexpr double micrometres_a_nanometre = 1e-3;

std::optional<Extent> on_output_grid(std::optional<Extent> reach, const Subject& subject) {
  for (int axis = 0; reach && axis < 3; ++axis) {
    if ((*reach)[axis] > 0) (*reach)[axis] = (2 * (*reach)[axis] + 1) * subject.oversample[axis] / 2;
  }
  return reach;
}

Psf about_its_middle(Image pixels) {
  const Point middle = point_at(reach_of(pixels));
  return {std::move(pixels), middle};
}

Model shape_model(const Config& config, std::size_t item, const Subject& subject) {
  constexpr double default_beta = 3;
  const std::string name = config.word("psf.model", item);
  const double angle = config.number("psf.angle", item).value() * std::numbers::pi / 180;
  const Point factor = point_at(subject.oversample);
  if (const auto length = config.number("psf.length", item)) {
    const double along_y = *length * std::sin(angle) * factor[1];
    const double along_x = *length * std::cos(angle) * factor[2];
    return {fmt::format("motion {} {}", along_y, along_x),
            [=] { return about_its_middle(motion_psf(along_y, along_x)); }};
  }
  if (angle != 0 && factor[1] != factor[2]) throw InputError("a model at an angle needs one `oversample` for y and x");
  Point fwhm = config.per_axis(name == "disc" ? "psf.diameter" : "psf.fwhm", 0, item).value();
  if (fwhm[0] > 0 && (name == "disc" || name == "airy")) {
    throw InputError(fmt::format("the {} model is 2D; for a stack, use widefield or confocal", name));
  }
  std::ranges::transform(fwhm, factor, fwhm.begin(), std::multiplies());
  const double beta = config.number("psf.beta", item).value_or(default_beta);
  const double obscuration = config.number("psf.obscuration", item).value();
  const auto reach = on_output_grid(given_reach(config, item, fwhm[0] > 0), subject);
  return {fmt::format("{} {} {} {} {} {}", name, fmt::join(fwhm, " "), beta, obscuration, angle,
                      fmt::join(reach.value_or(Extent{-1}), " ")),
          [=] {
            const Profile profile = name == "gaussian" ? gaussian_profile()
                                    : name == "moffat" ? moffat_profile(beta)
                                    : name == "airy"   ? airy_profile(obscuration)
                                                       : disc_profile();
            return about_its_middle(profile_psf(profile, fwhm, angle, reach));
          }};
}

/// Of the output, in micrometres; 0 along z for a plane.
Point voxel_of(const Config& config, const Subject& subject) {
  const formats::PixelSize& stated = subject.description.pixel_size;
  const bool is_volume = subject.extent[0] > 1;
  const auto given = config.per_axis("pixel_size", config.number("pixel_size").value_or(0));
  Point voxel = given.value_or(Point{});
  // A report repeats the file's numbers, in the file's unit.
  if (const auto unit = formats::micrometres_in(stated.unit); unit && stated.x && (!given || voxel[2] == *stated.x)) {
    if (!given) voxel = {stated.z.value_or(0), stated.y.value_or(*stated.x), *stated.x};
    for (double& step : voxel) step *= *unit;
  }
  if (voxel[2] == 0 || (is_volume && voxel[0] == 0)) {
    throw InputError(fmt::format("the input does not state its pixel size; set pixel_size: [{}y, x] in micrometres",
                                 is_volume ? "z, " : ""));
  }
  if (!is_volume) voxel[0] = 0;
  std::ranges::transform(voxel, point_at(subject.oversample), voxel.begin(), std::divides());
  return voxel;
}

Microscope microscope_of(const Config& config, std::size_t item, const Subject& subject) {
  const auto& channels = subject.description.channels;
  const formats::Channel channel = subject.channel < channels.size() ? channels[subject.channel] : formats::Channel{};
  const formats::Objective& objective = subject.description.objective;
  const auto needed = [&](std::string_view key, std::optional<double> stated) {
    if (const auto given = config.number(key, item)) return *given;
    if (!stated) throw InputError(fmt::format("the input's metadata has no value for {}; set it", key));
    if (!config.schema().at(key).range.contains(*stated)) {
      throw InputError(
          fmt::format("the input's metadata gives {} for {}, which cannot be right; set it", *stated, key));
    }
    return *stated;
  };
  Microscope microscope{.numerical_aperture = needed("psf.na", objective.numerical_aperture),
                        .emission = needed("psf.wavelength", channel.emission_nm) * micrometres_a_nanometre,
                        .immersion_index = needed("psf.immersion_index", objective.immersion_index),
                        .depth = config.number("psf.depth", item).value_or(0)};
  microscope.sample_index = config.number("psf.sample_index", item).value_or(microscope.immersion_index);
  if (microscope.numerical_aperture >= microscope.immersion_index) {
    throw InputError(fmt::format("an NA of {} needs an immersion index above it, not {}", microscope.numerical_aperture,
                                 microscope.immersion_index));
  }
  if (config.word("psf.model", item) != "confocal") return microscope;
  std::optional<double> pinhole;
  if (channel.pinhole_um && objective.magnification) {
    pinhole = *channel.pinhole_um / *objective.magnification / microscope.airy_unit();
  }
  microscope.confocal = {needed("psf.excitation", channel.excitation_nm) * micrometres_a_nanometre,
                         needed("psf.pinhole", pinhole) * microscope.airy_unit()};
  return microscope;
}

Model microscope_model(const Config& config, std::size_t item, const Subject& subject) {
  const Microscope microscope = microscope_of(config, item, subject);
  const Point voxel = voxel_of(config, subject);
  if (voxel[2] > 10 * microscope.airy_unit()) {
    throw InputError(
        fmt::format("a pixel of {:g} um is far larger than this PSF; is pixel_size in micrometres?", voxel[2]));
  }
  Extent reach = microscope_reach(microscope, voxel);
  // No light travels further than across the frame.
  for (int axis = 0; axis < 3; ++axis)
    reach[axis] = std::min(reach[axis], (subject.extent[axis] - 1) * subject.oversample[axis]);
  reach = on_output_grid(given_reach(config, item, voxel[0] > 0), subject).value_or(reach);

  const auto& confocal = microscope.confocal;
  const auto words = [&](std::string_view digits) {
    const auto shown = [&](double value) { return fmt::format(fmt::runtime(digits), value); };
    std::string text = fmt::format("The PSF is {}: NA {}, emission {} nm, immersion index {}, pixels of {} x {} um",
                                   confocal ? "confocal" : "widefield", shown(microscope.numerical_aperture),
                                   shown(microscope.emission / micrometres_a_nanometre),
                                   shown(microscope.immersion_index), shown(voxel[1]), shown(voxel[2]));
    if (voxel[0] > 0) text += fmt::format(", slices {} um apart", shown(voxel[0]));
    if (microscope.depth > 0) {
      text += fmt::format(", {} um deep in index {}", shown(microscope.depth), shown(microscope.sample_index));
    }
    if (confocal) {
      text += fmt::format(", excitation {} nm, pinhole {} Airy units",
                          shown(confocal->excitation / micrometres_a_nanometre),
                          shown(confocal->pinhole / microscope.airy_unit()));
    }
    return text + ".";
  };
  return {fmt::format("{} {}", words("{}"), fmt::join(reach, " ")), [microscope, voxel, reach, note = words("{:.4g}")] {
            return Psf{.pixels = microscope_psf(microscope, voxel, reach), .note = note};
          }};
}

}  // namespace

bool is_microscope(const Config& config, std::size_t item) {
  const std::string name = config.word("psf.model", item);
  return name == "widefield" || name == "confocal";
}

std::optional<Extent> given_reach(const Config& config, std::size_t item, bool is_volume) {
  const auto size = config.per_axis("psf.size", config.number("psf.size", item).value_or(0), item);
  if (!size) return std::nullopt;
  if (is_volume && size->front() == 0) throw InputError("a 3D PSF needs its size as [z, y, x]");
  return Extent{is_volume ? std::lround((*size)[0]) / 2 : 0, std::lround((*size)[1]) / 2, std::lround((*size)[2]) / 2};
}

Model model_for(const Config& config, std::size_t item, const Subject& subject) {
  return is_microscope(config, item) ? microscope_model(config, item, subject) : shape_model(config, item, subject);
}

}  // namespace maxent::psf
