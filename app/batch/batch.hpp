// A batch's job, expanded into items: each input with each combination of swept values.
#pragma once

#include <set>

#include "app/batch/templates.hpp"
#include "app/config/config.hpp"

namespace maxent::batch {

/// One combination of swept values.
struct Variant {
  config::Config config;  ///< of a single run, with the inputs' fields still to be filled in
  Fields fields;
  std::set<std::string_view> own_keys;  ///< those that name other files for each input
};

using NamedFiles = std::vector<config::Config::NamedFile>;

/// Items are numbers. Their configs are made when they are needed, so that a long batch takes little memory.
struct Batch {
  /// `job` follows `batch_schema`. Throws InputError for what is wrong with it. Opens no image.
  Batch(const config::Config& job, const Path& job_path);

  [[nodiscard]] Index size() const { return std::ssize(inputs) * std::ssize(variants); }
  [[nodiscard]] Index item(Index input, Index variant) const { return input * std::ssize(variants) + variant; }
  [[nodiscard]] const InputFile& input_of(Index item) const { return inputs[item / std::ssize(variants)]; }
  [[nodiscard]] Index variant_number(Index item) const { return item % std::ssize(variants); }
  [[nodiscard]] const Variant& variant_of(Index item) const { return variants[variant_number(item)]; }

  [[nodiscard]] config::Config config_of(Index item) const;
  /// The files that this item reads, beyond those that all items of its variant do. The input is the first.
  [[nodiscard]] NamedFiles own_inputs(Index item) const;
  [[nodiscard]] NamedFiles common_inputs(Index variant) const;
  [[nodiscard]] NamedFiles outputs(Index item) const;
  [[nodiscard]] Path output(Index item) const;

  /// From the job's folder, if it lies within it.
  [[nodiscard]] std::string short_name(const std::string& path) const;
  /// Such as "raw/a.tif, alpha 0.1".
  [[nodiscard]] std::string label(Index item) const;

  Path job_file;
  std::vector<InputPattern> patterns;
  std::vector<InputFile> inputs;
  std::vector<Variant> variants;
  bool shares_choices = false;
  Path output_folder;  ///< holds every item's `output`
  std::optional<Path> summary;
  std::optional<Path> contact_sheet;
  std::vector<std::string> notes;

 private:
  [[nodiscard]] NamedFiles files(Index item, config::Kind kind) const;
  void find_inputs(const config::Config& job);
  void leave_out_maps();
};

}  // namespace maxent::batch
