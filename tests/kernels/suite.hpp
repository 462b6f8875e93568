// Batched transforms and index-list launches, for either back end.
#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <cstring>
#include <numeric>
#include <vector>

#include "kernels/general_convolver.hpp"

namespace maxent::testing {

/// Writes slot + offset / 2^20 to each pixel, which float32 holds well enough to show a wrong slot or row.
struct Label {
  struct Arguments {
    float* pixels;
    Index stride;
  };
  static constexpr int sum_count = 1;
  float* pixels;
  int slot;

  MAXENT_INLINE Label(const Arguments& arguments, Item item)
      : pixels(arguments.pixels + item.slot * arguments.stride), slot(item.slot) {}

  template <class V>
  MAXENT_INLINE V operator()(const Site& site, V /*value*/, typename V::Sum* sums) const {
    const V label = static_cast<float>(slot) + V::counting_from(site.offset) * 0x1p-20F;
    label.store(pixels + site.offset);
    add_product(sums[0], V(1.F), V(1.F));
    return label;
  }
};

struct KeepSum {
  float* by_slot;
  MAXENT_INLINE void operator()(Item item, const double* sums) const {
    by_slot[item.slot] = static_cast<float>(sums[0]);
  }
};

template <class Backend>
class Kernels : public ::testing::Test {
 protected:
  using Executor = typename Backend::Executor;
  using Fft = typename Executor::Fft;

  void SetUp() override {
    if (!Backend::available()) GTEST_SKIP() << "no GPU";
  }

  void start(const Extent& size, int slots) {
    executor = std::make_unique<Executor>(Backend::where, Grid(size), slots);
    layout = FftLayout::of(FftLayout::Kind::real, Grid(size));
    std::vector<int> all(slots);
    std::iota(all.begin(), all.end(), 0);
    every_slot = to_device(all);
    zeros = executor->template allocate<int>(slots);
  }

  template <class T>
  typename Executor::template Buffer<T> to_device(const std::vector<T>& values) {
    auto buffer = executor->template allocate<T>(std::ssize(values));
    executor->copy(buffer.get(), values.data(), std::ssize(values) * sizeof(T));
    executor->wait();
    return buffer;
  }

  template <class T>
  std::vector<T> to_host(const T* values, Index count) {
    std::vector<T> copy(count);
    executor->copy(copy.data(), values, count * sizeof(T));
    executor->wait();
    return copy;
  }

  static std::vector<float> noise(Index count) {
    std::vector<float> values(count);
    std::uint32_t state = 12345;
    for (float& value : values) value = static_cast<float>((state = state * 1664525 + 1013904223) >> 8) * 0x1p-23F - 1;
    return values;
  }

  /// Convolves `count` squares of 9x9 ones with 8x8 ones. They are every `stride`-th image from `first`.
  void check_ones(int count, int first, int stride) {
    start({1, 16, 16}, count);
    const auto ones = [](float* image, int side) {
      for (int y = 0; y < side; ++y) std::fill_n(image + Index{y} * 16, side, 1.F);
    };
    constexpr float untouched = -7;
    std::vector<float> batch(Index{first + count * stride} * 256, untouched);
    for (int item = 0; item < count; ++item) {
      float* image = batch.data() + Index{first + item * stride} * 256;
      std::fill_n(image, 256, 0.F);
      ones(image, 9);
    }
    std::vector<float> kernel(256);
    ones(kernel.data(), 8);

    layout.image_distance *= stride;
    const Fft fft(*executor, layout, count);
    const auto images = to_device(batch);
    const auto kernel_image = to_device(kernel);
    const auto spectra = executor->template allocate<Complex>(count * layout.spectrum_distance);
    const auto transfer = executor->template allocate<Complex>(layout.spectrum_distance);
    fft.forward(kernel_image.get(), transfer.get(), 1);
    fft.forward(images.get() + Index{first} * 256, spectra.get(), count);
    executor->for_indices({every_slot.get(), count}, static_cast<int>(layout.spectrum_size()),
                          MultiplySpectra{spectra.get(), transfer.get(), layout.spectrum_distance, {zeros.get()}});
    fft.inverse(spectra.get(), images.get() + Index{first} * 256, count);

    const std::vector<float> result = to_host(images.get(), std::ssize(batch));
    const auto tent = [](int at) { return std::min(at + 1, 16 - at); };  // 1, 2, ..., 8, 8, ..., 1
    for (int index = 0; index < std::ssize(result); ++index) {
      const int image = index / 256 - first;
      const auto expected = static_cast<float>(256 * tent(index % 16) * tent(index % 256 / 16));
      ASSERT_NEAR(result[index], image >= 0 && image % stride == 0 ? expected : untouched, 0.01) << "at " << index;
    }
  }

  /// Labels the last two of `slots` tiles of 1024^2, and transforms the whole batch there and back.
  void check_far_slots(int slots) {
    constexpr Index size = Index{1} << 20;
    start({1, 1024, 1024}, slots);
    const auto pixels = executor->template allocate<float>(slots * size);
    const auto spectra = executor->template allocate<Complex>(slots * layout.spectrum_distance);
    executor->template for_each<Label>({every_slot.get() + slots - 2, 2}, {pixels.get(), size});
    const Fft fft(*executor, layout, slots);
    fft.forward(pixels.get(), spectra.get(), slots);
    fft.inverse(spectra.get(), pixels.get(), slots);
    const std::vector<float> tail = to_host(pixels.get() + (slots - 3) * size, 3 * size);
    for (Index index = 0; index < 3 * size; index += 1021) {
      const double expected = index < size ? 0 : slots - 3 + static_cast<double>(index) / size;
      ASSERT_NEAR(tail[index] / size, expected, 2e-6 * slots) << "at " << index;
    }
  }

  std::unique_ptr<Executor> executor;
  FftLayout layout;
  typename Executor::template Buffer<int> every_slot, zeros;
};

TYPED_TEST_SUITE_P(Kernels);

TYPED_TEST_P(Kernels, ConvolveOnesAlone) { this->check_ones(1, 0, 1); }
TYPED_TEST_P(Kernels, ConvolveOnesInAPair) { this->check_ones(2, 0, 1); }
TYPED_TEST_P(Kernels, ConvolveOnesInAStridedPartOfABatch) { this->check_ones(3, 1, 2); }

TYPED_TEST_P(Kernels, ALargeBatchEqualsSingleTransforms) {
  constexpr int count = 3096;
  this->start({1, 64, 64}, count);
  const Index distance = this->layout.spectrum_distance;
  const auto images = this->to_device(this->noise(count * this->layout.image_distance));
  const auto together = this->executor->template allocate<Complex>(count * distance);
  const auto singly = this->executor->template allocate<Complex>(count * distance);
  // With room for more, the count is made up of several rungs of the ladder of plans.
  const typename TestFixture::Fft fft(*this->executor, this->layout, 4000);
  fft.forward(images.get(), together.get(), count);
  for (Index item = 0; item < count; ++item) {
    fft.forward(images.get() + item * this->layout.image_distance, singly.get() + item * distance, 1);
  }
  const auto first = this->to_host(together.get(), count * distance);
  const auto second = this->to_host(singly.get(), count * distance);
  float worst = 0;
  double power = 0;
  for (std::size_t index = 0; index < first.size(); ++index) {
    worst =
        std::max({worst, std::abs(first[index].re - second[index].re), std::abs(first[index].im - second[index].im)});
    power += first[index].re * first[index].re + first[index].im * first[index].im;
  }
  EXPECT_LT(worst, 1e-4);
  EXPECT_NEAR(power / static_cast<double>(first.size()), 4096.0 / 3, 10);
}

TYPED_TEST_P(Kernels, TheRoundTripRepeatsBitForBit) {
  constexpr int count = 500;
  this->start({1, 256, 256}, count);
  const std::vector<float> original = this->noise(count * this->layout.image_distance);
  const auto images = this->to_device(original);
  const auto results = this->executor->template mirror<float>(std::ssize(original));
  const auto spectra = this->executor->template allocate<Complex>(count * this->layout.spectrum_distance);
  const typename TestFixture::Fft fft(*this->executor, this->layout, count);
  std::vector<float> first;
  for (int run = 0; run < 32; ++run) {
    fft.forward(images.get(), spectra.get(), count);
    fft.inverse(spectra.get(), results.device(), count);
    this->executor->download(results, std::ssize(original));
    this->executor->wait();
    if (run == 0) first.assign(results.host(), results.host() + original.size());
    ASSERT_EQ(std::memcmp(first.data(), results.host(), 4 * first.size()), 0) << "run " << run;
  }
  float worst = 0;
  for (std::size_t index = 0; index < first.size(); ++index) {
    worst = std::max(worst, std::abs(first[index] / 65536 - original[index]));
  }
  EXPECT_LT(worst, 2e-6);
}

TYPED_TEST_P(Kernels, IndexingHoldsPast2To24) { this->check_far_slots(20); }

TYPED_TEST_P(Kernels, TheInverseSeesAKernelRunAfterTheForwardTransform) {
  constexpr int count = 24;
  this->start({1, 256, 256}, count);
  const std::vector<float> original = this->noise(count * this->layout.image_distance);
  const auto images = this->to_device(original);
  const auto spectra = this->executor->template allocate<Complex>(count * this->layout.spectrum_distance);
  const typename TestFixture::Fft fft(*this->executor, this->layout, count);
  // Nothing waits in between, and one missed or partial product would be out by a factor of 65536.
  for (int round = 0; round < 21; ++round) {
    fft.forward(images.get(), spectra.get(), count);
    this->executor->for_indices({this->every_slot.get(), 1}, static_cast<int>(count * this->layout.spectrum_distance),
                                ScaleSpectrum{spectra.get(), -0x1p-16F});
    fft.inverse(spectra.get(), images.get(), count);
  }
  const std::vector<float> result = this->to_host(images.get(), std::ssize(original));
  for (std::size_t index = 0; index < result.size(); index += 7) ASSERT_NEAR(result[index], -original[index], 1e-4);
}

TYPED_TEST_P(Kernels, LaunchesFollowTheCompactedList) {
  const Extent size{3, 37, 43};
  const Index pixels_each = Grid(size).size();
  this->start(size, 7);
  const auto running = this->to_device(std::vector{0, 1, 0, 0, 1, 1, 0});
  ASSERT_EQ(this->executor->compact(this->every_slot.get(), 7, running.get()), 3);
  std::vector<int> list = this->to_host(this->every_slot.get(), 7);
  EXPECT_EQ(std::vector(list.begin(), list.begin() + 3), (std::vector{1, 4, 5}));
  std::ranges::sort(list);
  EXPECT_EQ(list, (std::vector{0, 1, 2, 3, 4, 5, 6}));

  const auto pixels = this->executor->template allocate<float>(7 * pixels_each);
  const auto counts = this->executor->template allocate<float>(7);
  const TileList all{this->every_slot.get(), 7, running.get()};
  this->executor->template for_each<Label>(all, {pixels.get(), pixels_each});
  this->executor->per_tile(all, KeepSum{counts.get()});
  const auto full = static_cast<float>(pixels_each);
  EXPECT_EQ(this->to_host(counts.get(), 7), (std::vector<float>{0, full, 0, 0, full, full, 0}));
  const std::vector<float> labels = this->to_host(pixels.get(), 7 * pixels_each);
  for (Index index = 0; index < std::ssize(labels); ++index) {
    const Index slot = index / pixels_each;
    const float label = static_cast<float>(slot) + static_cast<float>(index % pixels_each) * 0x1p-20F;
    ASSERT_EQ(labels[index], slot == 1 || slot == 4 || slot == 5 ? label : 0) << "at " << index;
  }
}

REGISTER_TYPED_TEST_SUITE_P(Kernels, ConvolveOnesAlone, ConvolveOnesInAPair, ConvolveOnesInAStridedPartOfABatch,
                            ALargeBatchEqualsSingleTransforms, TheRoundTripRepeatsBitForBit, IndexingHoldsPast2To24,
                            TheInverseSeesAKernelRunAfterTheForwardTransform, LaunchesFollowTheCompactedList);

}  // namespace maxent::testing
