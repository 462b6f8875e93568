#pragma once

#include <fmt/core.h>

#include "solver/errors.hpp"

namespace maxent::formats {

template <class... Arguments>
[[noreturn]] void refuse(fmt::format_string<Arguments...> message, Arguments&&... arguments) {
  throw InputError(fmt::format(message, std::forward<Arguments>(arguments)...));
}

}  // namespace maxent::formats
