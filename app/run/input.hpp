// The image that a job works on, with its axes, encoding and PSFs settled.
#pragma once

#include "app/run/files.hpp"
#include "app/run/layout.hpp"

namespace maxent::run {

struct Input {
  formats::Dataset dataset;
  Layout layout;
  formats::Encoding encoding;
  std::vector<std::shared_ptr<const Psf>> psfs;  ///< one a plane, on the output's grid
  Extent oversample{1, 1, 1};
  /// Fourier samples as the file has them. `dataset` then describes the image, in which the coils are one.
  std::optional<formats::Dataset> samples;

  /// A plane in linear light.
  [[nodiscard]] SourcePointer light(Index plane) const;
  /// The same for part of a PSF or map. Its own tag counts only if the input is not linear either.
  [[nodiscard]] SourcePointer light(const formats::Dataset& other, const formats::Selection& part) const;
  /// Takes a plane in linear light, and stores it in `output` encoded as the input was.
  [[nodiscard]] SinkPointer sink(formats::Dataset& output, Index plane) const;

  /// Which of a key's values serves a plane.
  [[nodiscard]] std::size_t item(const config::Config& config, std::string_view key, Index plane) const;
  [[nodiscard]] std::optional<double> number(const config::Config& config, std::string_view key, Index plane) const {
    return config.number(key, item(config, key, plane));
  }

  /// The input's description, for an output like it, with the config's settings added to its history.
  [[nodiscard]] formats::Description describe_output(const config::Config& config, std::string_view action) const;
  /// A description like the input's, with the shape and coordinates that `oversample` gives.
  [[nodiscard]] formats::Description on_output_grid(formats::Description description) const;
};

/// Applies the config's `axes`, `encoding` and `psf` to a dataset.
Input make_input(const config::Config& config, formats::Dataset dataset, Files& files);

}  // namespace maxent::run
