#include "app/simulate/sampling.hpp"

#include "solver/spectrum.hpp"

namespace maxent::simulate {
namespace {

/// Draws frequencies without replacement, with odds of weight(squared frequency). Zero is first.
template <class Weight>
std::vector<bool> draw(const Extent& size, double share, Random& random, Weight weight) {
  std::vector<std::pair<double, Index>> waits;
  for (Index index = 0; index < volume(size); ++index) {
    waits.emplace_back(-std::log1p(-random.uniform()) / weight(squared_frequency(index, size)), index);
  }
  std::ranges::sort(waits);
  std::vector<bool> drawn(waits.size());
  const auto count = static_cast<std::size_t>(std::ceil(share * static_cast<double>(waits.size())));
  for (const auto& [wait, index] : std::span(waits).first(count)) drawn[index] = true;
  return drawn;
}

std::complex<float> noise(double sigma, Random& random) {
  const auto real = static_cast<float>(sigma * random.normal());
  return {real, static_cast<float>(sigma * random.normal())};
}

Image real_part(const Spectrum& values, const Extent& size, float scale) {
  Image image(size);
  std::ranges::transform(values, image.data(), [scale](std::complex<float> value) { return scale * value.real(); });
  return image;
}

}  // namespace

std::pair<Image, Image> fourier_samples(const Image& truth, bool columns_only, double share, double sigma,
                                        Random& random) {
  const Extent size{1, truth.extent()[1], columns_only ? 1 : truth.extent()[2]};
  const std::vector<bool> sampled = draw(size, share, random, [](double square) { return 1 / (square + 1e-3); });
  std::pair parts(Image(truth.extent()), Image(truth.extent()));
  for (Box box{{}, size}; box.origin[2] < truth.extent()[2]; box.origin[2] += size[2]) {
    const Image plane(truth, box);
    Spectrum values(plane.pixels().begin(), plane.pixels().end());
    shift_origin(values, size, false);
    transform_complex(values, size, false);
    for (std::size_t index = 0; index < values.size(); ++index)
      values[index] = sampled[index] ? values[index] + noise(sigma, random) : 0;
    shift_origin(values, size, true);
    parts.first.write(box, real_part(values, size, 1).data(), dense(size));
    for (std::complex<float>& value : values) value = value.imag();
    parts.second.write(box, real_part(values, size, 1).data(), dense(size));
  }
  return parts;
}

std::pair<Image, Image> dirty_image_and_beam(const Image& truth, double share, double sigma, Random& random) {
  const Extent size{1, 2 * truth.extent()[1], 2 * truth.extent()[2]};
  // The longest baselines reach half way to the edge of the grid, so that the beam is a few pixels wide.
  const std::vector<bool> sampled = draw(size, share, random, [](double square) { return std::exp(-square / 0.06); });
  const auto count = static_cast<double>(std::count(sampled.begin(), sampled.end(), true));
  const auto pixels = static_cast<double>(volume(size));
  Image padded(size);
  padded.write({{}, truth.extent()}, truth.data(), dense(truth.extent()));
  Spectrum dirty(padded.pixels().begin(), padded.pixels().end());
  Spectrum beam(sampled.begin(), sampled.end());
  transform_complex(dirty, size, false);
  for (std::size_t index = 0; index < dirty.size(); ++index) {
    dirty[index] = sampled[index] ? dirty[index] + noise(sigma * std::sqrt(count / pixels), random) : 0;
  }
  transform_complex(dirty, size, true);
  transform_complex(beam, size, true);
  shift_origin(beam, size, true);
  return {{real_part(dirty, size, static_cast<float>(pixels / count)), {{}, truth.extent()}},
          real_part(beam, size, static_cast<float>(std::sqrt(pixels) / count))};
}

}  // namespace maxent::simulate
