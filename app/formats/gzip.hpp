#pragma once

#include "app/formats/byte_store.hpp"

namespace maxent::formats {

/// The content of a gzip file, in memory while it fits the budget and in a scratch file past it.
File gunzip(const File& compressed, const Storage& storage);

void gzip(const File& plain, File& compressed);

}  // namespace maxent::formats
