// The files that an entry of `input` stands for.
#pragma once

#include <string>
#include <vector>

#include "app/formats/file.hpp"

namespace maxent::batch {

using formats::Path;

struct InputFile {
  std::string path;
  std::string part;       ///< such as "SCI,2"
  bool is_named = false;  ///< by the job itself, and not through a folder or a glob

  /// As the `input` of a single run.
  [[nodiscard]] std::string with_part() const { return part.empty() ? path : path + "[" + part + "]"; }
};

/// A file, a folder or a glob, with an optional part in brackets at its end.
class InputPattern {
 public:
  explicit InputPattern(const Path& entry);

  /// In natural order: frame 2 comes before frame 10. Throws InputError if a folder or glob gives nothing.
  [[nodiscard]] std::vector<InputFile> files() const;
  /// Whether a folder or glob would give this file, once it exists.
  [[nodiscard]] bool would_match(const Path& path) const;

 private:
  Path path_;
  std::string part_;
  std::string glob_;  ///< empty for one file
  bool is_folder_ = false;
};

}  // namespace maxent::batch
