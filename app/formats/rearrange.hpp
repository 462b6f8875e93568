// Copies that change the order of an array's samples, in bounded memory.
#pragma once

#include "app/formats/dataset.hpp"

namespace maxent::formats {

/// The array with its axes in the opposite order, as NumPy's `T`.
Array transposed(const Array& array, const Storage& storage);

/// The colours and the alpha of an array that has alpha last along `axis`. Both keep that axis.
std::pair<Array, Array> split_alpha(const Array& array, std::size_t axis, const Storage& storage);

/// The inverse of `split_alpha`.
Array join_alpha(const Array& colours, const Array& alpha, std::size_t axis, const Storage& storage);

}  // namespace maxent::formats
