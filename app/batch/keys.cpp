#include "app/batch/keys.hpp"

namespace maxent::batch {
namespace {

config::Schema make_schema() {
  const config::Schema& single = config::reconstruction_schema();
  config::Schema schema = single;
  for (config::Key& key : schema.keys) {
    if (key.name == "input") key.kinds |= config::per_channel;
    if (key.name == "entropy.shared") key.words.emplace_back("files");
  }
  for (const std::string_view name : {"summary", "contact_sheet"}) {
    schema.keys.push_back({.name = name, .kinds = config::file_written, .words = {"auto", "none"}, .fallback = "auto"});
  }
  for (const Sweep& sweep : sweeps) {
    config::Key& key = schema.keys.emplace_back(single.at(sweep.target));
    key.name = sweep.name;
    key.kinds |= config::per_channel;
    if (key.fallback != "none") key.words.emplace_back("none");
    key.fallback = "none";
  }
  return schema;
}

}  // namespace

const config::Schema& batch_schema() {
  static const config::Schema schema = make_schema();
  return schema;
}

}  // namespace maxent::batch
