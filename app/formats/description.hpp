// All that a file says about an image, apart from its pixels.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "app/formats/encoding.hpp"
#include "app/formats/fits_header.hpp"
#include "app/formats/samples.hpp"

namespace maxent::formats {

/// Sides, slowest axis first, as in NumPy.
using Shape = std::vector<Index>;

struct PixelSize {
  std::optional<double> z, y, x;
  std::string unit;  ///< as the file spells it, such as "micron"; "arcsec" on the sky; empty if unknown
};

struct Channel {
  std::string name;
  std::string acquisition_mode;  ///< OME's word, such as "WideField" or "LaserScanningConfocalMicroscopy"
  std::optional<double> emission_nm, excitation_nm, pinhole_um;
};

struct Objective {
  std::optional<double> numerical_aperture, magnification;
  std::optional<double> immersion_index;  ///< stated, or else the usual one of the stated immersion medium
};

/// An entry of ImageJ's binary metadata, such as a slice label or a colour table. Its words are little-endian.
struct ImageJBlock {
  std::uint32_t type = 0;
  std::string bytes;
};

/// What is kept only so that an output of the same format has it too.
struct CarriedMetadata {
  std::string fits_extensions;  ///< whole HDUs that the header refers to, such as distortion tables
  std::string ome_xml;
  std::vector<std::pair<std::string, std::string>> imagej_entries;
  std::vector<ImageJBlock> imagej_blocks;
  std::vector<std::pair<std::uint32_t, std::string>> tiff_texts;  ///< by tag number
  std::string tiff_description;                                   ///< if it is neither ImageJ's nor OME's
  std::string icc_profile;
  std::optional<double> dots_per_inch;
  int tiff_orientation = 1;
  bool zero_is_white = false;
  bool planar_rgb = false;  ///< the axis 's' before 'y' holds red, green and blue
};

struct Description {
  Shape shape;
  /// A letter for each axis: x, y, z, t (time), c (channel or stain), s (red, green, blue), f (frequency, wavelength
  /// or velocity), p (polarisation), or '?' where the file does not say. Writers also take an empty string.
  std::string axes;
  SampleType sample_type = SampleType::float32;  ///< in the input file; of each part, if complex
  bool is_complex = false;
  bool has_alpha = false;  ///< alpha is a mask, and no part of `shape`
  Encoding encoding;
  PixelSize pixel_size;
  std::optional<double> frame_seconds;
  std::string value_unit;         ///< FITS's BUNIT
  std::vector<Channel> channels;  ///< empty, or one for each index along 'c' (one in all, with no such axis)
  Objective objective;
  FitsHeader fits;                   ///< without the cards that describe storage
  std::vector<std::string> history;  ///< lines to add on writing: FITS HISTORY, or the format's like
  CarriedMetadata carried;

  std::string format;              ///< such as "OME-TIFF" or "FITS, HDU 1 (SCI)"
  std::vector<std::string> parts;  ///< every image in a file that has several, such as "1 SCI (44, 62)"
  std::vector<std::string> notes;  ///< plain sentences for the user, on what was left out or assumed

  [[nodiscard]] Index pixel_count() const;
  /// The side along the first axis of that letter, or 1.
  [[nodiscard]] Index side(char axis) const;
  /// The stored value of full brightness: 255 for uint8, 65535 for uint16, 1 for floating point.
  [[nodiscard]] double white() const;
};

/// Such as "(3, 512, 512)".
std::string to_string(const Shape& shape);

/// Micrometres in one `unit`, if it is a length.
std::optional<double> micrometres_in(std::string_view unit);

/// The same field with `factors[axis]` pixels in place of each one: shape, pixel size and WCS are adjusted.
Description on_finer_grid(Description description, const std::vector<Index>& factors);

/// A restoring beam: the FWHM of its axes and its position angle, in degrees.
struct Beam {
  double major = 0, minor = 0, angle = 0;
};

/// Sets BMAJ, BMIN and BPA or, given nothing, removes them.
void set_beam(Description& description, const std::optional<Beam>& beam);

}  // namespace maxent::formats
