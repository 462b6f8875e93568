// Saving tuned settings into the user's own file.
#pragma once

#include "app/config/config.hpp"

namespace maxent::tuner {

/// The keys whose values differ.
std::vector<std::string_view> differences(const config::Config& one, const config::Config& other);

/// Writes the keys in which `tuned` differs from `saved` into the file as it is now. Throws InputError, and leaves the
/// file alone, unless it then reads back as `tuned`.
void save_job(const std::filesystem::path& path, const config::Config& saved, const config::Config& tuned);

}  // namespace maxent::tuner
