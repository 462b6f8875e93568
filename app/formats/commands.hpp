// The work of `maxent convert` and `maxent info FILE`.
#pragma once

#include <string>
#include <vector>

#include "app/formats/file.hpp"

namespace maxent::formats {

/// Copies values and metadata in bounded memory, and refuses a format that would change the values. `part` is as in
/// ReadOptions. Returns sentences for the user.
[[nodiscard]] std::vector<std::string> convert(const Path& input, const Path& output, const std::string& part = {});

/// Lines of "name: value" on the file as it will be read.
std::string info(const Path& path, const std::string& part = {});

}  // namespace maxent::formats
