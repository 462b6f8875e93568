// A libFuzzer target for the parser that PARSER names: npy, imagej or ome. fuzz.sh builds and runs it.
#include <cstdint>
#include <cstdlib>

#include "tests/formats/fuzz_parsers.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  if (!maxent::formats::fuzz::PARSER({reinterpret_cast<const char*>(bytes), size})) std::abort();
  return 0;
}
