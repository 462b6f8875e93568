// NumPy's .npy format, versions 1 to 3.
#pragma once

#include "app/formats/codec.hpp"

namespace maxent::formats {

struct NpyHeader {
  Shape shape;
  SampleFormat format;
  bool is_complex = false;
  bool fortran_order = false;
  Index data_offset = 0;
};

/// From the first bytes of a file.
NpyHeader parse_npy_header(std::string_view start);

OpenImage open_npy(const std::shared_ptr<File>& file);
Notes write_npy(File& file, const Dataset& dataset);

}  // namespace maxent::formats
