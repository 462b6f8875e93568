#include "app/tuner/browser.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <thread>

#include "app/formats/file.hpp"

namespace maxent::tuner {
namespace {

bool is_set(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr && *value != '\0';
}

}  // namespace

void open_browser(const std::string& address) {
  if (!(is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")) || is_set("SSH_CONNECTION")) return;

  // Every user can read a process's arguments, so the token goes in a file that only its owner can read.
  constexpr std::string_view extension = ".html";
  std::string path = (std::filesystem::temp_directory_path() / "maxent-XXXXXX").string().append(extension);
  formats::File file(::mkostemps(path.data(), extension.size(), O_CLOEXEC), path);
  if (file.descriptor() < 0) formats::throw_system_error("write", path);
  file.write(0, R"(<meta http-equiv="refresh" content="0; url=)" + address + "\">\n");

  std::thread([path]() mutable {
    std::string program = "xdg-open";
    const std::array<char*, 3> words{program.data(), path.data(), nullptr};
    pid_t child = 0;
    if (::posix_spawnp(&child, program.c_str(), nullptr, nullptr, words.data(), environ) == 0) {
      std::this_thread::sleep_for(std::chrono::seconds(20));  // for a browser to start and read the file
    }
    ::unlink(path.c_str());
    if (child != 0) ::waitpid(child, nullptr, 0);
  }).detach();
}

}  // namespace maxent::tuner
