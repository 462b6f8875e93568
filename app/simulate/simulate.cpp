#include "app/simulate/simulate.hpp"

#include "app/formats/image_file.hpp"
#include "app/run/input.hpp"
#include "app/simulate/phantoms.hpp"
#include "app/simulate/sampling.hpp"
#include "solver/kernel.hpp"

namespace maxent::simulate {
namespace {

using config::Config;
using formats::Dataset;
using formats::Description;
using run::Input;

constexpr Index most_phantom_pixels = Index{1} << 30;
constexpr double phantom_peak = 1000;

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

void store(const Image& image, const SinkPointer& sink) {
  sink->write({{}, image.extent()}, image.data(), dense(image.extent()));
}

std::vector<std::string> write_all(const Config& config, const std::map<std::string_view, Dataset>& datasets,
                                   std::vector<std::string> notes) {
  formats::StagedOutputs outputs;
  for (const auto& [key, dataset] : datasets) {
    std::ranges::move(formats::write(outputs, *config.file(key), dataset), std::back_inserter(notes));
  }
  outputs.commit();
  return notes;
}

std::vector<std::string> simulate_samples(const Config& config, std::vector<std::filesystem::path> also_read) {
  const bool is_radio = config.word("measurement") == "dirty_image";
  for (const std::string_view key : {"input", "axes", "background", "noise.model", "noise.gain", "noise.read_noise",
                                     "noise.offset", "noise.saturation", "bits", is_radio ? "bits" : "psf_output"}) {
    if (!config.is_default(key)) throw config.error(key, "does not apply to this measurement");
  }
  if (config.is_default("phantom") || phantom_extent(config)[0] > 1)
    throw config.error("phantom", "this measurement needs a 2D phantom");
  Random random(static_cast<std::uint32_t>(config.number("seed").value()), 0);
  Image truth = phantom(config.word("phantom"), phantom_extent(config), random);
  // Neither an interferometer nor a spectrometer has a sky.
  const auto [least, most] = std::ranges::minmax(truth.pixels());
  const double scale = config.number("peak").value_or(phantom_peak) / std::max<double>(most - least, 1e-30);
  for (float& value : truth.pixels()) value = static_cast<float>((value - least) * scale);

  const double share = config.number("sampled").value_or(is_radio ? 0.01 : 0.3);
  const double sigma = config.number("noise.sigma").value_or(0);
  const auto [first, second] = is_radio
                                   ? dirty_image_and_beam(truth, share, sigma, random)
                                   : fourier_samples(truth, config.word("fourier.axes") == "y", share, sigma, random);
  std::map<std::string_view, Description> images{{"output", describe_array(first.extent())},
                                                 {"truth", describe_array(truth.extent())},
                                                 {"psf_output", describe_array(second.extent())}};
  images["output"].is_complex = !is_radio;
  if (is_radio) images["output"].value_unit = "Jy/beam";
  run::check_outputs(config, images, std::move(also_read));
  std::map<std::string_view, Dataset> datasets;
  for (const auto& [key, path] : config.files(config::file_written)) {
    Dataset& dataset = datasets[key] = Dataset::like(images[key]);
    formats::Selection plane = formats::last_axes(2);
    store(key == "output" ? first : key == "truth" ? truth : second, dataset.sink(plane));
    plane.part = formats::Part::imaginary;
    if (dataset.description.is_complex) store(second, dataset.sink(plane));
  }
  return write_all(config, datasets, {});
}

}  // namespace

std::vector<std::string> simulate(const Config& config, std::vector<std::filesystem::path> also_read) {
  if (config.word("measurement") != "blur") return simulate_samples(config, std::move(also_read));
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

  return write_all(config, datasets, input.dataset.description.notes);
}

}  // namespace maxent::simulate
