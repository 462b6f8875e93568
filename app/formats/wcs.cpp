#include "app/formats/wcs.hpp"

#include <fmt/core.h>

#include <cmath>

#include "app/formats/text.hpp"

namespace maxent::formats {
namespace {

// FITS counts axes and pixels from 1, with the fastest axis first.
std::string key(std::string_view name, int axis, std::string_view version = "") {
  return fmt::format("{}{}{}", name, axis, version);
}

std::string matrix_key(std::string_view name, int row, int column, std::string_view version = "") {
  return fmt::format("{}{}_{}{}", name, row, column, version);
}

bool has_matrix(const FitsHeader& header, std::string_view name, int rank, std::string_view version = "") {
  for (int element = 0; element < rank * rank; ++element) {
    if (header.has(matrix_key(name, element / rank + 1, element % rank + 1, version))) return true;
  }
  return false;
}

/// CTYPE values by their start. The first for each letter is the one that is written.
constexpr std::array<std::pair<std::string_view, char>, 19> axis_types{{{"FREQ", 'f'},
                                                                        {"ENER", 'f'},
                                                                        {"WAV", 'f'},
                                                                        {"AWAV", 'f'},
                                                                        {"VRAD", 'f'},
                                                                        {"VOPT", 'f'},
                                                                        {"VELO", 'f'},
                                                                        {"FELO", 'f'},
                                                                        {"ZOPT", 'f'},
                                                                        {"BETA", 'f'},
                                                                        {"LAMBDA", 'f'},
                                                                        {"STOKES", 'p'},
                                                                        {"TIME", 't'},
                                                                        {"UTC", 't'},
                                                                        {"CHANNEL", 'c'},
                                                                        {"RGB", 's'},
                                                                        {"X", 'x'},
                                                                        {"Y", 'y'},
                                                                        {"Z", 'z'}}};

char axis_letter(std::string_view type) {
  for (const auto& [start, letter] : axis_types) {
    if (start.size() == 1 ? type == start : type.starts_with(start)) return letter;
  }
  return '?';
}

bool is_celestial(std::string_view type) {
  return type.starts_with("RA") || type.starts_with("DEC") || type.find("LON") < 3 || type.find("LAT") < 3 ||
         type.starts_with("HPL");
}

/// World units from one pixel to the next along `axis`, within the world axes `first` to `last`.
std::optional<double> step_along(const FitsHeader& header, int rank, int axis, int first, int last) {
  const bool has_cd = has_matrix(header, "CD", rank) && !has_matrix(header, "PC", rank);
  if (!has_cd && !header.has(key("CDELT", axis)) && !header.has(matrix_key("PC", axis, axis))) return std::nullopt;
  double length = 0;
  for (int row = first; row <= last; ++row) {
    length = std::hypot(length, has_cd ? header.number(matrix_key("CD", row, axis)).value_or(0)
                                       : header.number(key("CDELT", row)).value_or(1) *
                                             header.number(matrix_key("PC", row, axis)).value_or(row == axis ? 1 : 0));
  }
  return length > 0 ? std::optional(length) : std::nullopt;
}

void multiply(FitsHeader& header, const std::string& name, double factor, std::optional<double> if_absent = {}) {
  const std::optional<double> value = header.has(name) ? header.number(name) : if_absent;
  if (value && factor != 1) header.set_number(name, *value * factor);
}

/// Pixel edges stay: p' - 1/2 = factor (p - 1/2).
void move_pixel(FitsHeader& header, const std::string& name, double factor) {
  if (factor != 1) header.set_number(name, (header.number(name).value_or(0) - 0.5) * factor + 0.5);
}

/// The primary description, or an alternative one with its letter as `version`.
void refine_version(FitsHeader& header, const std::vector<double>& factor, std::string_view version) {
  const int rank = static_cast<int>(factor.size()) - 1;
  const bool has_cd = has_matrix(header, "CD", rank, version);
  const bool has_pc = has_matrix(header, "PC", rank, version);
  for (int axis = 1; axis <= rank; ++axis) {
    const std::string step = key("CDELT", axis, version);
    if (!has_cd && !has_pc && !header.has(step) && !header.has(key("CRPIX", axis, version))) continue;
    move_pixel(header, key("CRPIX", axis, version), factor[axis]);
    multiply(header, step, 1 / factor[axis], has_cd && !has_pc ? std::nullopt : std::optional(1.0));
    for (int row = 1; row <= rank; ++row) {
      multiply(header, matrix_key("CD", row, axis, version), 1 / factor[axis]);
      multiply(header, matrix_key("PC", row, axis, version), factor[row] / factor[axis]);
    }
  }
}

/// SIP adds sum(A_p_q u^p v^q) to the pixel offset u, and likewise B to v; AP and BP are the inverse.
void refine_sip(FitsHeader& header, double x_factor, double y_factor) {
  for (const std::string_view name : {"A", "B", "AP", "BP"}) {
    const auto order =
        static_cast<int>(std::clamp(header.number(fmt::format("{}_ORDER", name)).value_or(0), 0.0, 20.0));
    for (int p = 0; p <= order; ++p) {
      for (int q = 0; p + q <= order; ++q) {
        multiply(header, fmt::format("{}_{}_{}", name, p, q),
                 (name[0] == 'A' ? x_factor : y_factor) / std::pow(x_factor, p) / std::pow(y_factor, q));
      }
    }
  }
}

}  // namespace

void read_wcs(Description& description) {
  const FitsHeader& header = description.fits;
  const int rank = static_cast<int>(description.shape.size());
  std::string letters;  // in FITS order
  for (int axis = 1; axis <= rank; ++axis) letters += axis_letter(header.text(key("CTYPE", axis)).value_or(""));
  // Unless they are named, x and y are the first axes that are nothing else. A long-slit spectrum is an image too.
  if (rank == 2 && letters != "yx") letters = "xy";
  for (const char letter : {'x', 'y'}) {
    const std::size_t free = letters.find('?');
    if (letters.find(letter) == std::string::npos && free != std::string::npos) letters[free] = letter;
  }
  description.axes.assign(letters.rbegin(), letters.rend());

  const auto axis_of = [&](char letter) { return static_cast<int>(letters.find(letter) + 1); };
  const int x = axis_of('x');
  const int y = axis_of('y');
  const int z = axis_of('z');
  if (x == 0 || y == 0) return;
  PixelSize size{.unit = header.text(key("CUNIT", x)).value_or("")};
  if (size.unit != header.text(key("CUNIT", y)).value_or("")) return;
  size.x = step_along(header, rank, x, std::min(x, y), std::max(x, y));
  size.y = step_along(header, rank, y, std::min(x, y), std::max(x, y));
  if (!size.x || !size.y) return;
  if (z != 0 && size.unit == header.text(key("CUNIT", z)).value_or("")) size.z = step_along(header, rank, z, z, z);
  if (lower_case(size.unit).starts_with("deg") ||
      (size.unit.empty() && is_celestial(header.text(key("CTYPE", x)).value_or("")))) {
    size = {std::nullopt, *size.y * 3600, *size.x * 3600, "arcsec"};
  }
  description.pixel_size = size;
}

void add_linear_wcs(const Description& description, FitsHeader& header) {
  const PixelSize& size = description.pixel_size;
  const bool has_own = header.has("CTYPE1") || header.has("CDELT1") || header.has("CD1_1");
  const bool is_plain = description.axes.find_first_not_of("?yx") == std::string::npos;
  if (has_own || (is_plain && !size.x)) return;
  const int rank = static_cast<int>(description.axes.size());
  for (int axis = 1; axis <= rank; ++axis) {
    const char letter = description.axes[rank - axis];
    const auto* type = std::ranges::find(axis_types, letter, [](const auto& entry) { return entry.second; });
    if (type != axis_types.end()) header.set_text(key("CTYPE", axis), type->first);
    const std::optional<double> step = letter == 'x'   ? size.x
                                       : letter == 'y' ? size.y
                                       : letter == 'z' ? size.z
                                                       : std::nullopt;
    if (!step) continue;
    const std::optional<double> micrometres = micrometres_in(size.unit);
    header.set_number(key("CRPIX", axis), 1);
    header.set_number(key("CRVAL", axis), 0);
    header.set_number(key("CDELT", axis), *step * micrometres.value_or(1));
    header.set_text(key("CUNIT", axis), micrometres ? "um" : size.unit);
  }
}

void refine_wcs(FitsHeader& header, const std::vector<Index>& factors) {
  std::vector<double> factor{1};  // by FITS axis
  factor.insert(factor.end(), factors.rbegin(), factors.rend());
  refine_version(header, factor, "");
  for (char version = 'A'; version <= 'Z'; ++version) refine_version(header, factor, {&version, 1});
  if (factors.size() >= 2) refine_sip(header, factor[1], factor[2]);
  // IRAF's map from detector pixels: image = LTM * detector + LTV.
  for (int axis = 1; axis < std::ssize(factor); ++axis) {
    if (!header.has(key("LTV", axis)) && !header.has(matrix_key("LTM", axis, axis))) continue;
    move_pixel(header, key("LTV", axis), factor[axis]);
    multiply(header, matrix_key("LTM", axis, axis), factor[axis], 1);
  }
}

}  // namespace maxent::formats
