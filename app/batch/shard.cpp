#include "app/batch/shard.hpp"

#include <fmt/core.h>

#include <cstdlib>

#include "app/formats/text.hpp"
#include "solver/errors.hpp"

namespace maxent::batch {
namespace {

std::optional<Index> array_variable(const std::string& name) {
  const char* text = std::getenv(("SLURM_ARRAY_TASK_" + name).c_str());
  return text == nullptr ? std::nullopt : formats::parse_integer(text);
}

}  // namespace

Shard parse_shard(std::string_view text) {
  const std::size_t slash = text.find('/');
  const auto number = formats::parse_integer(text.substr(0, slash));
  const auto count = slash == std::string_view::npos ? std::nullopt : formats::parse_integer(text.substr(slash + 1));
  if (!number || !count || *count < 1 || *number < 0 || *number > *count) {
    throw InputError(fmt::format("--shard {}: expected I/N, such as 2/8, with I at most N", formats::printable(text)));
  }
  return {*number % *count, *count};
}

Shard shard_from_environment() {
  const auto task = array_variable("ID");
  if (!task) return {};
  const Index count = array_variable("COUNT").value_or(0);
  const Index first = array_variable("MIN").value_or(0);
  const Index last = array_variable("MAX").value_or(-1);
  const Index step = std::max<Index>(array_variable("STEP").value_or(1), 1);
  if (count < 1 || last - first != (count - 1) * step || *task < first || *task > last) {
    throw InputError(fmt::format(
        "the tasks of this Slurm array are not evenly spaced, so task {} cannot tell its share; give --shard I/N",
        *task));
  }
  return {(*task - first) / step, count};
}

}  // namespace maxent::batch
