#include "app/batch/inputs.hpp"

#include <fnmatch.h>
#include <glob.h>

#include <cstring>

#include "app/formats/image_file.hpp"
#include "app/run/files.hpp"

namespace maxent::batch {
namespace {

constexpr std::string_view wildcards = "*?[";

std::string escaped(const Path& folder) {
  std::string text;
  for (const char letter : (folder / "").string()) {
    if (letter == '\\' || wildcards.find(letter) != std::string_view::npos) text += '\\';
    text += letter;
  }
  return text;
}

}  // namespace

InputPattern::InputPattern(const Path& entry) {
  run::FilePart named = run::split_part(entry);
  path_ = std::move(named.path);
  part_ = std::move(named.part);
  std::error_code unreadable;
  is_folder_ = std::filesystem::is_directory(path_, unreadable);
  // What exists is taken as it is spelt, so that a folder may be called "run [2]".
  const Path existing = formats::existing_ancestor(path_);
  const std::string rest = path_.lexically_relative(existing);
  if (is_folder_) {
    glob_ = escaped(std::filesystem::canonical(path_)) + "*";
  } else if (rest.find_first_of(wildcards) != std::string::npos) {
    glob_ = escaped(existing) + rest;
  }
}

std::vector<InputFile> InputPattern::files() const {
  if (glob_.empty()) return {{path_, part_, true}};
  glob_t matches{};
  const std::unique_ptr<glob_t, decltype(&globfree)> owner(&matches, globfree);
  if (::glob(glob_.c_str(), GLOB_MARK | GLOB_NOSORT, nullptr, &matches) == GLOB_NOSPACE) throw std::bad_alloc();
  std::vector<InputFile> found;
  for (const std::string_view name : std::span(matches.gl_pathv, matches.gl_pathc)) {
    if (name.ends_with('/') || (is_folder_ && !formats::has_image_extension(name))) continue;
    found.push_back({std::string(name), part_});
  }
  if (found.empty()) throw InputError(path_.string() + (is_folder_ ? " holds no images" : " matches no files"));
  std::ranges::sort(found, [](const InputFile& first, const InputFile& second) {
    return ::strverscmp(first.path.c_str(), second.path.c_str()) < 0;
  });
  return found;
}

bool InputPattern::would_match(const Path& path) const {
  return !glob_.empty() && ::fnmatch(glob_.c_str(), path.c_str(), FNM_PATHNAME | FNM_PERIOD) == 0 &&
         (!is_folder_ || formats::has_image_extension(path));
}

}  // namespace maxent::batch
