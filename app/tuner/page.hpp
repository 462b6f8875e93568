#pragma once

#include <map>
#include <string_view>

namespace maxent::tuner {

/// The text of each file in page/, by name. The build puts them into the program.
std::map<std::string_view, std::string_view> page_files();

}  // namespace maxent::tuner
