#include "app/formats/image_file.hpp"

#include "app/formats/npy.hpp"
#include "app/formats/refusal.hpp"
#include "app/formats/text.hpp"

namespace maxent::formats {
namespace {

template <class Work>
auto naming(const Path& path, const Work& work) {
  try {
    return work();
  } catch (const InputError& error) {
    refuse("{}: {}", path.string(), error.what());
  }
}

OpenImage open_image(const Path& path) {
  const auto file = std::make_shared<File>(File::open(path));
  OpenImage image = naming(path, [&] { return open_npy(file); });
  image.description.axes.resize(image.description.shape.size(), '?');
  return image;
}

}  // namespace

Description describe(const Path& path, const ReadOptions&) { return open_image(path).description; }

Dataset read(const Path& path, const ReadOptions& options) {
  OpenImage image = open_image(path);
  Dataset dataset{std::move(image.description)};
  naming(path, [&] { image.load(dataset, options.storage); });
  return dataset;
}

PlannedOutput plan_output(const Path& path, const Description& description) {
  if (!has_image_extension(path)) refuse("{}: the extension must be .npy", path.string());
  return {path, description.pixel_count() * (description.is_complex ? 8 : 4)};
}

std::vector<std::string> write(StagedOutputs& outputs, const Path& path, const Dataset& dataset, Rounding) {
  plan_output(path, dataset.description);
  return write_npy(outputs.add(path), dataset);
}

bool has_image_extension(const Path& path) { return lower_case(path.extension().string()) == ".npy"; }

std::string stem_of(const Path& path) { return path.stem(); }

}  // namespace maxent::formats
