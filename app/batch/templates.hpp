// Paths with fields in braces, such as done/{stem}.tif.
#pragma once

#include <map>

#include "app/batch/inputs.hpp"

namespace maxent::batch {

using Fields = std::map<std::string, std::string, std::less<>>;

/// stem, name, folder and part.
Fields fields_of(const InputFile& input);

/// Braces around anything else stay, and what is put in is not looked at again.
std::string filled(std::string_view pattern, const Fields& fields);

/// Throws InputError for a field that is not one of `known`, unless a file or folder has that very name.
void check_fields(const Path& pattern, const Fields& known);

/// The innermost folder that is the same whatever the fields are.
Path fixed_folder(const Path& pattern, const Fields& known);

}  // namespace maxent::batch
