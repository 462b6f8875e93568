#include "app/batch/templates.hpp"

#include <fmt/core.h>

#include "app/formats/image_file.hpp"
#include "solver/errors.hpp"

namespace maxent::batch {
namespace {

/// `replace` takes a field with its braces.
template <class Replace>
std::string with_fields_replaced(std::string_view pattern, const Replace& replace) {
  std::string text;
  for (std::size_t closing = 0; (closing = pattern.find('}')) != std::string_view::npos;) {
    const std::size_t opening = std::min(pattern.rfind('{', closing), closing + 1);
    text += pattern.substr(0, opening);
    if (opening < closing) text += replace(pattern.substr(opening, closing + 1 - opening));
    pattern.remove_prefix(closing + 1);
  }
  return text.append(pattern);
}

std::string_view name_in(std::string_view field) { return field.substr(1, field.size() - 2); }

}  // namespace

Fields fields_of(const InputFile& input) {
  const Path path = input.path;
  return {{"stem", formats::stem_of(path)},
          {"name", path.filename()},
          {"folder", path.parent_path().filename()},
          {"part", input.part}};
}

std::string filled(std::string_view pattern, const Fields& fields) {
  return with_fields_replaced(pattern, [&](std::string_view field) {
    const auto found = fields.find(name_in(field));
    return found == fields.end() ? field : std::string_view(found->second);
  });
}

void check_fields(const Path& pattern, const Fields& known) {
  const std::string rest = pattern.lexically_relative(formats::existing_ancestor(pattern));
  with_fields_replaced(rest, [&](std::string_view field) {
    if (known.contains(name_in(field))) return field;
    std::string names;
    for (const auto& entry : known) names += (names.empty() ? "{" : ", {") + entry.first + "}";
    throw InputError(fmt::format("{} is not a field; this job has {}", field, names));
  });
}

Path fixed_folder(const Path& pattern, const Fields& known) {
  Path folder = pattern.parent_path();
  while (filled(folder.native(), known) != folder.native()) folder = folder.parent_path();
  return folder;
}

}  // namespace maxent::batch
