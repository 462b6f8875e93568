// Any text is either refused with an InputError, or is a config that reads back the same once written.
//   clang++ -std=c++20 -O1 -I. -fsanitize=fuzzer,address,undefined tests/config/fuzz_config.cpp app/config/*.cpp
//           app/formats/text.cpp -lfmt -lyaml-cpp -o out/fuzz
//   mkdir -p out/corpus && out/fuzz -max_total_time=120 out/corpus configs
#include <cstdint>
#include <cstdlib>

#include "app/config/read.hpp"
#include "app/config/write.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace maxent::config;
  for (const Schema* schema : {&reconstruction_schema(), &simulation_schema()}) {
    std::string written;
    try {
      const Config config = read_text(*schema, std::string(data, data + size), "job.yaml", "/jobs");
      check_complete(config);
      written = to_yaml(config);
    } catch (const maxent::InputError&) {
      continue;
    }
    const std::string again = to_yaml(read_text(*schema, written, "again.yaml", "/jobs"));
    if (again != written) std::abort();
  }
  return 0;
}
