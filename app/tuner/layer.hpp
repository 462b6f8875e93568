// A result as far as it has been solved, in memory that does not grow with the frame.
#pragma once

#include <map>
#include <shared_mutex>

#include "app/visual/projection.hpp"

namespace maxent::tuner {

/// The means of `bin` x `bin` pixels over a box of one slice.
Image binned(const Source& source, const Box& box, Index bin);

/// The solver writes to it, starts from it and the page is drawn from it, all at once. It is NaN where nothing came.
class Layer final : public Source, public Sink {
 public:
  explicit Layer(const Extent& extent) : extent_(extent), held_{{}, extent} {}
  Layer(const Layer& other);

  [[nodiscard]] Extent extent() const override { return extent_; }
  void read(const Box& box, float* pixels, const Pitch& pitch) const override;
  void write(const Box& box, const float* pixels, const Pitch& pitch) override;

  /// Frees what lies outside the box and keeps nothing more there. A wide region also starts an overview.
  void prepare(const Box& held, const Box& region);

  /// As `binned`, but a wide box comes from the overview. Noise in it is `noise_scale` of that in one pixel.
  struct Sample {
    Image pixels;
    double noise_scale = 1;
  };
  [[nodiscard]] Sample sample(const Box& box, Index bin) const;

  [[nodiscard]] Index held_pixels() const;

 private:
  Extent extent_;
  mutable std::shared_mutex mutex_;
  Box held_;
  std::map<Extent, Image> blocks_;  ///< by origin
  visual::View overview_view_;
  bool is_collecting_ = false;  ///< whether writes also go to the overview
  std::shared_ptr<visual::Projection> overview_;
};

}  // namespace maxent::tuner
