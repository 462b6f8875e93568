#include "app/batch/clashes.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <unordered_map>
#include <unordered_set>

#include "app/run/files.hpp"

namespace maxent::batch {
namespace {

namespace fs = std::filesystem;

/// The files of a batch, each under one identity however it is reached.
class Claims {
 public:
  explicit Claims(const Batch& batch) : batch_(batch) {}

  void read(const Path& name) {
    const Identity file = identify(run::split_part(name).path);
    input_names_.insert(file.name);
    if (file.inode) input_inodes_.insert(*file.inode);
  }

  /// After every `read`. `item` is empty for the summary and the contact sheet.
  void write(std::string_view key, const Path& path, std::optional<Index> item) {
    const Identity file = identify(path);
    const Writer writer{key, item};
    const auto refusal = [&](const std::string& reason) {
      return InputError(fmt::format("{}: {} {}", describe(writer), batch_.short_name(path), reason));
    };
    if (input_names_.contains(file.name) || (file.inode && input_inodes_.contains(*file.inode))) {
      throw refusal("is also an input. Write the results to a folder of their own");
    }
    const auto matches = [&](const InputPattern& pattern) {
      return pattern.would_match(path) || pattern.would_match(file.name);
    };
    if (std::ranges::any_of(batch_.patterns, matches)) {
      throw refusal("would be an input of the next run. Write the results to a folder of their own");
    }
    if (const auto [first, is_new] = writers_.emplace(file.name, writer); !is_new) {
      throw refusal(
          fmt::format("is also the {}. Tell them apart with {{stem}}, {{name}}, {{folder}}, {{part}} or a swept "
                      "value such as {{alpha}}",
                      describe(first->second)));
    }
  }

 private:
  using Inode = std::pair<dev_t, ino_t>;
  struct Identity {
    std::string name;  ///< with links resolved
    std::optional<Inode> inode;
  };
  struct Writer {
    std::string_view key;
    std::optional<Index> item;
  };

  /// One system call for most files, since each folder is resolved once.
  Identity identify(const Path& path) {
    const auto resolved = [](const Path& other) {
      std::error_code unreadable;
      const Path result = fs::weakly_canonical(other, unreadable);
      return (unreadable ? other : result).string();
    };
    const auto [folder, is_new] = folders_.try_emplace(path.parent_path());
    if (is_new) folder->second = resolved(folder->first);
    Identity file{folder->second + "/" + path.filename().native()};
    struct stat status {};
    if (::lstat(path.c_str(), &status) != 0) return file;
    if (S_ISLNK(status.st_mode) && ::stat(path.c_str(), &status) == 0) file.name = resolved(path);
    file.inode = {status.st_dev, status.st_ino};
    return file;
  }

  [[nodiscard]] std::string describe(const Writer& writer) const {
    return writer.item ? fmt::format("{} of {}", writer.key, batch_.label(*writer.item)) : std::string(writer.key);
  }

  const Batch& batch_;
  std::unordered_map<std::string, std::string> folders_;
  std::unordered_set<std::string> input_names_;
  std::set<Inode> input_inodes_;
  std::unordered_map<std::string, Writer> writers_;
};

}  // namespace

void check_clashes(const Batch& batch) {
  Claims claims(batch);
  claims.read(batch.job_file);
  for (Index variant = 0; variant < std::ssize(batch.variants); ++variant) {
    for (const auto& file : batch.common_inputs(variant)) claims.read(file.path);
  }
  for (Index item = 0; item < batch.size(); ++item) {
    for (const auto& file : batch.own_inputs(item)) claims.read(file.path);
  }
  for (Index item = 0; item < batch.size(); ++item) {
    for (const auto& [key, path] : batch.outputs(item)) claims.write(key, path, item);
  }
  if (batch.summary) claims.write("summary", *batch.summary, {});
  if (batch.contact_sheet) claims.write("contact_sheet", *batch.contact_sheet, {});
}

}  // namespace maxent::batch
