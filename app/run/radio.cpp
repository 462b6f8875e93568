#include "app/run/radio.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numbers>

namespace maxent::run {
namespace {

constexpr double degree = std::numbers::pi / 180;

/// Degrees east and north for a step of (x, y) pixels, by the header's CD matrix, or CDELT with PC or CROTA2.
std::array<double, 2> on_sky(const formats::FitsHeader& header, double x, double y) {
  const auto row = [&](std::string_view matrix, int axis, double diagonal) {
    const auto entry = [&](int column) {
      return header.number(fmt::format("{}{}_{}", matrix, axis, column)).value_or(column == axis ? diagonal : 0);
    };
    return entry(1) * x + entry(2) * y;
  };
  if (header.has("CD1_1") || header.has("CD1_2")) return {row("CD", 1, 0), row("CD", 2, 0)};
  const double east = header.number("CDELT1").value_or(0) * row("PC", 1, 1);
  const double north = header.number("CDELT2").value_or(0) * row("PC", 2, 1);
  const double turn = header.has("PC1_1") ? 0 : header.number("CROTA2").value_or(0) * degree;
  return {east * std::cos(turn) - north * std::sin(turn), east * std::sin(turn) + north * std::cos(turn)};
}

/// Empty if the header has no scale.
std::optional<formats::Beam> sky_beam(const formats::FitsHeader& header, const CleanBeam& beam) {
  const auto [major_east, major_north] =
      on_sky(header, beam.major * std::sin(beam.angle), beam.major * std::cos(beam.angle));
  const auto [minor_east, minor_north] =
      on_sky(header, beam.minor * std::cos(beam.angle), -beam.minor * std::sin(beam.angle));
  // Pixels need not be square, so the ellipse's axes are found again from its second moments.
  const double east = major_east * major_east + minor_east * minor_east;
  const double north = major_north * major_north + minor_north * minor_north;
  const double cross = major_east * major_north + minor_east * minor_north;
  if (!(east > 0 && north > 0)) return std::nullopt;
  const double spread = std::hypot((north - east) / 2, cross);
  return formats::Beam{std::sqrt((east + north) / 2 + spread), std::sqrt((east + north) / 2 - spread),
                       0.5 * std::atan2(2 * cross, north - east) / degree};
}

}  // namespace

formats::Description as_model(formats::Description dirty) {
  for (const auto& [beam, pixel] :
       {std::pair{"/beam", "/pixel"}, {"/BEAM", "/PIXEL"}, {"/Beam", "/pixel"}, {"beam-1", "pixel-1"}}) {
    const std::size_t found = dirty.value_unit.find(beam);
    if (found != std::string::npos) dirty.value_unit.replace(found, std::string_view(beam).size(), pixel);
  }
  formats::set_beam(dirty, std::nullopt);
  return dirty;
}

formats::Description with_beams(formats::Description description, std::span<const CleanBeam> beams) {
  formats::set_beam(description, sky_beam(description.fits, beams.front()));
  const auto is_first = [&](const CleanBeam& beam) {
    return beam.major == beams.front().major && beam.minor == beams.front().minor;
  };
  for (std::size_t plane = 0; plane < (std::ranges::all_of(beams, is_first) ? 1 : beams.size()); ++plane) {
    description.history.push_back(fmt::format("maxent clean beam {}: {:.4g} x {:.4g} pixels, {:.4g} deg from +y to +x",
                                              plane, beams[plane].major, beams[plane].minor,
                                              beams[plane].angle / degree));
  }
  return description;
}

}  // namespace maxent::run
