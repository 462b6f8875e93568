#include <fmt/core.h>

#include <cmath>

#include "app/formats/fits.hpp"
#include "app/formats/wcs.hpp"

namespace maxent::formats {
namespace {

constexpr Index record_bytes = 2880;

std::string header_text(const Description& description, SampleType type) {
  FitsHeader header;
  header.set_literal("SIMPLE", "T");
  header.set_integer("BITPIX", size_of(type) * (kind_of(type) == 'f' ? -8 : 8));
  const std::size_t rank = description.shape.size();
  header.set_integer("NAXIS", std::ssize(description.shape));
  for (std::size_t axis = 1; axis <= rank; ++axis)
    header.set_integer(fmt::format("NAXIS{}", axis), description.shape[rank - axis]);
  if (!description.carried.fits_extensions.empty()) header.set_literal("EXTEND", "T");
  if (const double zero = fits_zero_of(type); zero != 0) {
    header.set_integer("BSCALE", 1);
    header.set_literal("BZERO", fmt::format("{:.0f}", zero));
  }
  for (const std::string& card : description.fits.cards()) header.append(card);
  add_linear_wcs(description, header);
  if (description.value_unit != header.text("BUNIT").value_or("")) header.set_text("BUNIT", description.value_unit);
  for (const std::string& line : description.history) header.add_history(line);
  header.append("END");

  std::string text;
  for (const std::string& card : header.cards()) text += card;
  text.resize(round_up(std::ssize(text), record_bytes), ' ');
  return text;
}

}  // namespace

double fits_zero_of(SampleType type) {
  if (size_of(type) == 1) return type == SampleType::int8 ? -128 : 0;
  return kind_of(type) == 'u' ? std::ldexp(0.5, static_cast<int>(8 * size_of(type))) : 0;
}

Notes write_fits(File& file, const Dataset& dataset) {
  Notes notes;
  const SampleType type = portable_type(dataset.pixels, notes);
  const std::string header = header_text(dataset.description, type);
  file.write(0, header);
  const Index end = write_raw(file, std::ssize(header), dataset.pixels, {type, true, fits_zero_of(type) != 0});
  file.write(end, std::string(round_up(end, record_bytes) - end, '\0') + dataset.description.carried.fits_extensions);
  return notes;
}

}  // namespace maxent::formats
