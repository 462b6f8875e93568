#include "app/formats/description.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numeric>
#include <stdexcept>

#include "app/formats/text.hpp"
#include "app/formats/wcs.hpp"

namespace maxent::formats {

Index Description::pixel_count() const {
  return std::accumulate(shape.begin(), shape.end(), Index{1}, std::multiplies());
}

Index Description::side(char axis) const {
  const std::size_t position = axes.find(axis);
  return position < shape.size() ? shape[position] : 1;
}

double Description::white() const {
  const char kind = kind_of(sample_type);
  return kind == 'f' ? 1 : std::ldexp(kind == 'i' ? 0.5 : 1, static_cast<int>(8 * size_of(sample_type))) - 1;
}

std::string to_string(const Shape& shape) { return fmt::format("({})", fmt::join(shape, ", ")); }

std::optional<double> micrometres_in(std::string_view unit) {
  // Micro is written with the micro sign or with the Greek letter.
  constexpr std::array<std::pair<std::string_view, double>, 20> lengths{
      {{"um", 1},         {"\u00b5m", 1},    {"\u03bcm", 1},     {"micron", 1},       {"microns", 1},
       {"micrometer", 1}, {"micrometre", 1}, {"nm", 1e-3},       {"nanometer", 1e-3}, {"nanometre", 1e-3},
       {"pm", 1e-6},      {"\u00c5", 1e-4},  {"angstrom", 1e-4}, {"mm", 1e3},         {"millimeter", 1e3},
       {"cm", 1e4},       {"m", 1e6},        {"meter", 1e6},     {"in", 25400},       {"inch", 25400}}};
  const std::string lower = lower_case(unit);
  for (const auto& [name, micrometres] : lengths) {
    if (name == lower) return micrometres;
  }
  return std::nullopt;
}

Description on_finer_grid(Description description, const std::vector<Index>& factors) {
  if (factors.size() != description.shape.size()) throw std::invalid_argument("one factor is needed for each axis");
  if (std::ranges::all_of(factors, [](Index factor) { return factor == 1; })) return description;
  const std::size_t rank = factors.size();
  for (std::size_t axis = 0; axis < rank; ++axis) description.shape[axis] *= factors[axis];
  const auto refine = [&](std::optional<double>& step, char letter, std::size_t from_end) {
    const std::size_t named = description.axes.find(letter);
    const std::size_t axis = named < rank ? named : rank - from_end;
    const bool is_other = named >= rank && axis < description.axes.size() && description.axes[axis] != '?';
    if (step && axis < rank && !is_other) *step /= static_cast<double>(factors[axis]);
  };
  refine(description.pixel_size.x, 'x', 1);
  refine(description.pixel_size.y, 'y', 2);
  refine(description.pixel_size.z, 'z', 3);
  refine_wcs(description.fits, factors);

  // Look-up tables of distortion, and ImageJ's outlines and origins, count the old pixels.
  const std::size_t card_count = description.fits.cards().size();
  description.fits.remove_if([](const std::string& key) {
    return key.starts_with("CPDIS") || key.starts_with("CPERR") || key.starts_with("D2IM") || key == "DP1" ||
           key == "DP2";
  });
  if (description.fits.cards().size() < card_count) {
    description.history.emplace_back("Distortion look-up tables were left out: they do not fit the finer grid");
  }
  CarriedMetadata& carried = description.carried;
  std::erase_if(carried.imagej_blocks, [](const ImageJBlock& block) {
    const std::string type = word_bytes(block.type, 4, true);
    return type == "roi " || type == "over";
  });
  std::erase_if(carried.imagej_entries, [](const auto& entry) { return entry.first.ends_with("origin"); });
  carried.dots_per_inch.reset();
  return description;
}

void set_beam(Description& description, const std::optional<Beam>& beam) {
  description.fits.remove_if(
      [](const std::string& key) { return key == "BMAJ" || key == "BMIN" || key == "BPA" || key == "CASAMBM"; });
  if (!beam) return;
  description.fits.set_number("BMAJ", beam->major);
  description.fits.set_number("BMIN", beam->minor);
  description.fits.set_number("BPA", beam->angle);
}

}  // namespace maxent::formats
