#include "app/tuner/job_file.hpp"

#include <fmt/format.h>

#include "app/config/document.hpp"
#include "app/config/read.hpp"
#include "app/config/write.hpp"
#include "app/formats/staged_outputs.hpp"
#include "app/tuner/yaml_edit.hpp"

namespace maxent::tuner {
namespace {

using config::Config;
using config::Value;

/// Files in a list go by their paths from the job's folder, so that the folder can still be moved.
std::string text_of(std::vector<Value> values, const std::filesystem::path& folder, bool as_json) {
  for (Value& value : values) {
    if (auto* file = std::get_if<std::filesystem::path>(&value)) *file = std::filesystem::proximate(*file, folder);
  }
  return config::to_text(values, as_json);
}

std::string with_key(std::string text, const config::Key& key, const Config& saved, const Config& tuned,
                     const std::filesystem::path& folder) {
  const std::vector<Value>& values = tuned.values(key.name);
  const bool as_json = is_json(text);
  YamlPlace place{std::string(key.section()), std::nullopt, std::string(key.leaf())};
  if (tuned.schema().file_of(key.section()) == nullptr)
    return with_value(text, place, text_of(values, folder, as_json));
  place.may_be_file = true;
  for (std::size_t item = 0; item < values.size(); ++item) {
    place.item = item;
    if (values[item] != saved.value(key.name, item)) {
      text = with_value(text, place, text_of({values[item]}, folder, as_json));
    }
  }
  return text;
}

}  // namespace

std::vector<std::string_view> differences(const Config& one, const Config& other) {
  std::vector<std::string_view> keys;
  for (const config::Key& key : one.schema().keys) {
    if (one.values(key.name) != other.values(key.name)) keys.push_back(key.name);
  }
  return keys;
}

void save_job(const std::filesystem::path& path, const Config& saved, const Config& tuned) {
  const std::filesystem::path folder = std::filesystem::absolute(path).parent_path();
  const auto read = [&](const std::string& text) { return config::read_text(tuned.schema(), text, path, folder); };
  std::string text = formats::File::open(path).read_text(0, config::most_config_bytes + 1);
  if (const auto edited = differences(read(text), saved); !edited.empty()) {
    throw InputError(fmt::format("{} was not saved: its {} changed after the tuner read it. Undo that, or start again",
                                 path.string(), fmt::join(edited, ", ")));
  }

  const std::vector<std::string_view> keys = differences(saved, tuned);
  if (keys.empty()) return;
  const bool is_faithful = [&] {
    try {
      for (const std::string_view key : keys) text = with_key(text, tuned.schema().at(key), saved, tuned, folder);
      return differences(read(text), tuned).empty();
    } catch (const std::runtime_error&) {
      return false;
    }
  }();
  if (!is_faithful) {
    throw InputError(fmt::format("{} was not saved: write its {} as plain `key: value` lines, with no anchor or alias",
                                 path.string(), fmt::join(keys, ", ")));
  }
  formats::StagedOutputs outputs;
  outputs.add(path, text);
  outputs.commit();
}

}  // namespace maxent::tuner
