// PNG, JPEG and the other formats of OpenCV. OpenCV does not read their tags, loads some damaged files, and lets its
// libraries print, so PNG and JPEG are examined before it sees them.
#pragma once

#include "app/formats/codec.hpp"

namespace maxent::formats {

OpenImage open_picture(const File& file);

/// Throws InputError unless the format holds this shape and, with `of_result`, every value of the input's type.
void check_picture(const std::string& extension, const Description& description, bool of_result);

Notes write_picture(File& file, const std::string& extension, const Dataset& dataset, Rounding rounding);

/// What a picture's header says. The shape is (y, x), before any rotation.
struct PictureHeader {
  Description description;
  bool is_grey = false;
  int orientation = 1;             ///< EXIF's
  std::optional<int> clear_level;  ///< the grey level that stands for transparent
};

/// Also leaves in `bytes` only the chunks that decoding needs.
PictureHeader examine_png(std::string& bytes);
/// Adds the encoding's tag. With `grey_and_alpha`, marks pixels that were encoded as another kind of the same size.
void finish_png(std::string& bytes, const Description& description, bool grey_and_alpha);

/// With `whole`, also checks all the compressed data.
PictureHeader examine_jpeg(std::string_view bytes, bool whole);
/// Adds the colour profile.
void finish_jpeg(std::string& bytes, const Description& description);

/// From the TIFF structure that holds EXIF data; 1 if it has none.
int exif_orientation(std::string_view exif);

}  // namespace maxent::formats
