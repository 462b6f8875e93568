// Configs from files, text and the command line. Every error is an InputError that names the place and the key.
#pragma once

#include "app/config/config.hpp"

namespace maxent::config {

/// Relative paths start at the file's folder.
Config read_file(const Schema& schema, const std::filesystem::path& path);

/// YAML or JSON. `name` stands for it in messages.
Config read_text(const Schema& schema, const std::string& text, const std::string& name,
                 const std::filesystem::path& folder);

/// Replaces a key, or a whole section. `text` is YAML where it is in [] or {}, and is otherwise taken as it is.
/// After an error the config is unchanged.
void assign(Config& config, const std::string& key, const std::string& text, const std::string& where,
            const std::filesystem::path& folder);

/// The rules that span keys: those that are needed, and those that exclude each other. Call it after the last change.
void check_complete(const Config& config);

}  // namespace maxent::config
