#include "app/simulate/simulate.hpp"

#include "app/formats/image_file.hpp"
#include "app/run/input.hpp"
#include "app/simulate/phantoms.hpp"
#include "solver/kernel.hpp"

namespace maxent::simulate {
namespace {

using config::Config;
using formats::Dataset;
using formats::Description;
using run::Input;

constexpr Index most_phantom_pixels = Index{1} << 30;

Description describe_array(const Extent& extent) {
  if (extent[0] > 1) return {.shape = {extent.begin(), extent.end()}, .axes = "zyx"};
  return {.shape = {extent[1], extent[2]}, .axes = "yx"};
}

Extent phantom_extent(const Config& config) {
  const bool is_volume = config.word("phantom") == "beads";
  const auto size = config.per_axis("size", is_volume ? config.number("size").value_or(32) : 1);
  if (!size) return is_volume ? Extent{32, 96, 96} : Extent{1, 256, 256};
  const Extent extent{std::llround((*size)[0]), std::llround((*size)[1]), std::llround((*size)[2])};
  if (volume(extent) > most_phantom_pixels) throw config.error("size", "a phantom may have 2^30 pixels at most");
  return extent;
}

/// The sharp input or, for a phantom, an array of its shape.
Dataset open_scene(const Config& config, run::Files& files) {
  const bool has_input = config.file("input").has_value();
  if (has_input != config.is_default("phantom")) throw config.error("phantom", "give either this or `input`");
  const std::string_view idle = has_input ? "size" : "axes";
  if (!config.is_default(idle)) throw config.error(idle, has_input ? "applies to a phantom" : "applies to an input");
  return has_input ? files.read(config, "input") : Dataset::like(describe_array(phantom_extent(config)));
}

/// The plane with a margin in which it is mirrored. Values that are not finite become 0.
Image mirrored(const Image& plane, const Extent& margin) {
  const Box box = grown({{}, plane.extent()}, margin);
  const auto fold = [&](Index at, int axis) {
    const Index period = 2 * plane.extent()[axis];
    const Index phase = (at % period + period) % period;
    return std::min(phase, period - 1 - phase);
  };
  Image field(box.size);
  float* pixel = field.data();
  for (Index z = box.origin[0]; z < box.end(0); ++z) {
    for (Index y = box.origin[1]; y < box.end(1); ++y) {
      for (Index x = box.origin[2]; x < box.end(2); ++x) {
        const float value = plane(fold(z, 0), fold(y, 1), fold(x, 2));
        *pixel++ = std::isfinite(value) ? value : 0;
      }
    }
  }
  return field;
}

/// Each plane of the sharp scene, reaching `margin` past the frame.
std::vector<Image> sharp_fields(const Config& config, const Input& input, const Extent& margin, std::uint32_t seed) {
  std::optional<Image> drawn;
  if (!config.is_default("phantom")) {
    Random random(seed, 0);
    drawn = phantom(config.word("phantom"), grown({{}, phantom_extent(config)}, margin).size, random);
  }
  const Box frame{margin, input.layout.extent()};
  std::vector<Image> fields;
  float brightest = 0;
  for (Index plane = 0; plane < input.layout.plane_count(); ++plane) {
    fields.push_back(drawn ? Image(*drawn, {{plane, 0, 0}, grown(frame, margin).size})
                           : mirrored(read_all(*input.light(plane)), margin));
    const Image seen(fields.back(), frame);
    brightest = std::max(brightest, std::ranges::max(seen.pixels()));
  }
  constexpr double phantom_peak = 1000;
  const double peak = config.number("peak").value_or(drawn ? phantom_peak : brightest);
  for (Image& field : fields) {
    for (float& value : field.pixels()) value *= brightest > 0 ? static_cast<float>(peak / brightest) : 1;
  }
  return fields;
}

void expose(Image& light, const Config& config, const Input& input, Index plane, Random& random) {
  const auto number = [&](std::string_view key) { return input.number(config, key, plane); };
  const auto sigma = number("noise.sigma");
  const std::string model = config.word("noise.model");
  if (model == "gaussian" && !sigma) throw config.error("noise.model", "gaussian noise needs noise.sigma");
  const double background = number("background").value();
  const double gain = number("noise.gain").value();
  const double read_noise = number("noise.read_noise").value();
  const double offset = number("noise.offset").value();
  const double saturation = number("noise.saturation").value_or(std::numeric_limits<double>::infinity());
  for (float& pixel : light.pixels()) {
    double value = pixel + background;
    if (sigma) {
      value += *sigma * random.normal();
    } else if (model != "none") {
      value = random.poisson(value * gain) / gain;
      value += read_noise * random.normal() / gain;
    }
    pixel = static_cast<float>(std::min(value + offset, saturation));
  }
}

/// Float32 samples, rounded and clipped to `bits` in the description's type.
Dataset digitised(const Dataset& analogue, int bits) {
  const formats::SampleType type = analogue.description.sample_type;
  const auto top = static_cast<float>((1 << bits) - 1);
  Dataset digital{analogue.description, formats::make_array(analogue.pixels.shape, {type}, false, {})};
  std::byte* next = digital.pixels.bytes->memory();
  analogue.pixels.stream({}, 0, analogue.pixels.sample_count(), [&](std::span<const std::byte> bytes) {
    for (const float value : std::span(reinterpret_cast<const float*>(bytes.data()), bytes.size() / sizeof(float))) {
      auto level = std::lround(std::clamp(value, 0.0F, top));
      for (Index byte = 0; byte < formats::size_of(type); ++byte, level >>= 8) *next++ = static_cast<std::byte>(level);
    }
  });
  return digital;
}

}  // namespace

std::vector<std::string> simulate(const Config& config, std::vector<std::filesystem::path> also_read) {
  run::Files files(config);
  const Input input = run::make_input(config, open_scene(config, files), files);
  std::map<const Psf*, Image> kernels;
  Extent margin{};
  for (const auto& psf : input.psfs) {
    if (!kernels.contains(psf.get())) kernels[psf.get()] = centred_kernel(*psf);
    std::ranges::transform(margin, reach_of(kernels[psf.get()]), margin.begin(), std::ranges::max);
  }
  if (kernels.size() > 1 && config.file("psf_output")) throw config.error("psf_output", "needs one PSF for all planes");

  const auto bits = config.number("bits");
  std::map<std::string_view, Description> images{{"output", input.describe_output(config, "simulated observation")},
                                                 {"truth", input.describe_output(config, "sharp scene")},
                                                 {"psf_output", describe_array(kernels.begin()->second.extent())}};
  if (bits) images["output"].sample_type = *bits > 8 ? formats::SampleType::uint16 : formats::SampleType::uint8;
  run::check_outputs(config, images, std::move(also_read));

  std::map<std::string_view, Dataset> datasets;
  for (const auto& [key, path] : config.files(config::file_written)) datasets[key] = files.create(images[key]);
  const auto store = [](const Image& image, const SinkPointer& sink) {
    sink->write({{}, image.extent()}, image.data(), dense(image.extent()));
  };
  const auto seed = static_cast<std::uint32_t>(config.number("seed").value());
  const Box frame{margin, input.layout.extent()};
  Index plane = 0;
  for (const Image& field : sharp_fields(config, input, margin, seed)) {
    const Image& kernel = kernels[input.psfs[plane].get()];
    Image observed = convolve_valid(Image(field, grown(frame, reach_of(kernel))), kernel);
    Random random(seed, static_cast<std::uint32_t>(plane + 1));
    expose(observed, config, input, plane, random);
    store(observed, input.sink(datasets["output"], plane));
    if (datasets.contains("truth")) store(Image(field, frame), input.sink(datasets["truth"], plane));
    ++plane;
  }
  if (bits) datasets["output"] = digitised(datasets["output"], static_cast<int>(*bits));
  if (datasets.contains("psf_output")) {
    store(kernels.begin()->second, datasets["psf_output"].sink(formats::last_axes(images["psf_output"].shape.size())));
  }

  std::vector<std::string> notes = input.dataset.description.notes;
  formats::StagedOutputs outputs;
  for (const auto& [key, dataset] : datasets) {
    std::ranges::move(formats::write(outputs, *config.file(key), dataset), std::back_inserter(notes));
  }
  outputs.commit();
  return notes;
}

}  // namespace maxent::simulate
