// formats_timer IN OUT [BUDGET]: prints the seconds to read IN and to write it to OUT, and the peak memory in MiB.
// With a budget in bytes, the last two axes also pass in tiles from a source to a sink, as they do in a run.
#include <sys/resource.h>

#include <chrono>
#include <cstdio>

#include "app/formats/image_file.hpp"

namespace maxent::formats {
namespace {

Dataset copied_in_tiles(const Dataset& input, const Storage& storage) {
  constexpr Index side = 1024;
  Dataset output = Dataset::like(input.description, storage);
  const Selection plane = last_axes(input.description.shape.size(), 2);
  const SourcePointer source = input.source(plane);
  const SinkPointer sink = output.sink(plane);
  const Box frame{{}, source->extent()};
  for (Index y = 0; y < frame.size[1]; y += side) {
    for (Index x = 0; x < frame.size[2]; x += side) {
      const Box tile = intersection({{0, y, x}, {1, side, side}}, frame);
      sink->write(tile, Image(*source, tile).data(), dense(tile.size));
    }
  }
  return output;
}

void time_copy(const Path& from, const Path& to, const char* budget) {
  using Clock = std::chrono::steady_clock;
  const Storage storage = budget != nullptr ? Storage{std::stoll(budget), to.parent_path()} : Storage{};
  const Clock::time_point start = Clock::now();
  Dataset dataset = read(from, {"", storage});
  if (budget != nullptr) dataset = copied_in_tiles(dataset, storage);
  const Clock::time_point middle = Clock::now();
  StagedOutputs outputs;
  for (const std::string& note : write(outputs, to, dataset)) std::fprintf(stderr, "%s\n", note.c_str());
  outputs.commit();
  const std::chrono::duration<double> reading = middle - start;
  const std::chrono::duration<double> writing = Clock::now() - middle;
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  std::printf("%f %f %ld\n", reading.count(), writing.count(), usage.ru_maxrss / 1024);
}

}  // namespace
}  // namespace maxent::formats

int main(int count, char** words) {
  if (count != 3 && count != 4) return 2;
  maxent::formats::time_copy(words[1], words[2], words[3]);
}
