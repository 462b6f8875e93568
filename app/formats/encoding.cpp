#include "app/formats/encoding.hpp"

#include <fmt/core.h>

#include <cmath>

namespace maxent::formats {
namespace {

using Curve = Encoding::Curve;
using Transfer = float (*)(float, const Encoding&, double);

struct Scale {
  Encoding encoding;
  double white;

  void apply(Transfer transfer, const Extent& size, float* pixels, const Pitch& pitch) const {
    for (Index row = 0; row < size[0] * size[1]; ++row) {
      for (float& value : std::span(pixels + offset({row / size[1], row % size[1], 0}, pitch), size[2])) {
        value = transfer(value, encoding, white);
      }
    }
  }
};

class LinearisedSource final : public Source {
 public:
  LinearisedSource(SourcePointer stored, const Scale& scale) : stored_(std::move(stored)), scale_(scale) {}
  [[nodiscard]] Extent extent() const override { return stored_->extent(); }
  void read(const Box& box, float* pixels, const Pitch& pitch) const override {
    stored_->read(box, pixels, pitch);
    scale_.apply(to_linear, box.size, pixels, pitch);
  }

 private:
  SourcePointer stored_;
  Scale scale_;
};

class EncodingSink final : public Sink {
 public:
  EncodingSink(SinkPointer stored, const Scale& scale) : stored_(std::move(stored)), scale_(scale) {}
  void write(const Box& box, const float* pixels, const Pitch& pitch) override {
    Image copy(box.size);
    copy.write({{}, box.size}, pixels, pitch);
    scale_.apply(from_linear, box.size, copy.data(), dense(box.size));
    stored_->write(box, copy.data(), dense(box.size));
  }

 private:
  SinkPointer stored_;
  Scale scale_;
};

}  // namespace

std::string Encoding::name() const {
  if (curve == Curve::gamma) return fmt::format("gamma {:.3g}", gamma);
  return curve == Curve::srgb ? "sRGB" : "linear";
}

// The sRGB constants are those of IEC 61966-2-1.
float to_linear(float stored, const Encoding& encoding, double white) {
  if (encoding.curve == Curve::linear) return stored;
  auto level = static_cast<float>(std::abs(stored) / white);
  if (encoding.curve == Curve::gamma) {
    level = std::pow(level, static_cast<float>(encoding.gamma));
  } else {
    level = level <= 0.04045F ? level / 12.92F : std::pow((level + 0.055F) / 1.055F, 2.4F);
  }
  return std::copysign(static_cast<float>(level * white), stored);
}

float from_linear(float light, const Encoding& encoding, double white) {
  if (encoding.curve == Curve::linear) return light;
  auto level = static_cast<float>(std::abs(light) / white);
  if (encoding.curve == Curve::gamma) {
    level = std::pow(level, static_cast<float>(1 / encoding.gamma));
  } else {
    level = level <= 0.0031308F ? level * 12.92F : 1.055F * std::pow(level, 1 / 2.4F) - 0.055F;
  }
  return std::copysign(static_cast<float>(level * white), light);
}

SourcePointer linearised(SourcePointer stored, const Encoding& encoding, double white) {
  if (encoding.curve == Curve::linear) return stored;
  return std::make_shared<LinearisedSource>(std::move(stored), Scale{encoding, white});
}

SinkPointer encoded(SinkPointer stored, const Encoding& encoding, double white) {
  if (encoding.curve == Curve::linear) return stored;
  return std::make_shared<EncodingSink>(std::move(stored), Scale{encoding, white});
}

}  // namespace maxent::formats
