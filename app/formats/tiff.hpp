// TIFF and BigTIFF through libtiff, with the metadata of ImageJ, OME and tifffile.
#pragma once

#include "app/formats/codec.hpp"

namespace maxent::formats {

OpenImage open_tiff(const std::shared_ptr<File>& file, const std::string& part);

/// `storage` is for the copy that puts alpha beside the colours.
Notes write_tiff(File& file, const Dataset& dataset, bool as_ome, const Storage& storage);

}  // namespace maxent::formats
