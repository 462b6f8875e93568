#pragma once

#include <string>

namespace maxent::tuner {

/// Opens the address with xdg-open, in the background. Does nothing where there is no display of this machine's own.
void open_browser(const std::string& address);

}  // namespace maxent::tuner
