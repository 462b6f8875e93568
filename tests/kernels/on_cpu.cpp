#include "kernels/cpu/batched_fft.hpp"
#include "tests/kernels/suite.hpp"

namespace maxent::testing {

struct Cpu {
  using Executor = cpu::Executor;
  static constexpr int where = 2;  ///< threads
  static bool available() { return true; }
};

INSTANTIATE_TYPED_TEST_SUITE_P(OnCpu, Kernels, Cpu);

TEST(Lanes, LogarithmIsAccurateOverTheWholeRange) {
  for (int step = -3000; step < 3000; ++step) {
    const float value = std::exp(0.0137F * static_cast<float>(step));
    const double expected = std::log(double{value});
    ASSERT_NEAR(log(cpu::Lanes(value)).v[3], expected, 2e-7 * std::max(1.0, std::abs(expected))) << value;
  }
}

TEST(Lanes, RoundingToBfloat16ReturnsWhatItStores) {
  const cpu::Lanes values(cpu::Floats{0, -1, 1.001F, -3.14159F, 1e-30F, 1e30F, 255.9F, -0.00391F});
  std::array<Bfloat16, 8> stored{};
  const cpu::Lanes rounded = values.store_rounded(stored.data());
  for (int lane = 0; lane < 8; ++lane) {
    EXPECT_EQ(rounded.v[lane], cpu::Lanes::load(stored.data()).v[lane]);
    EXPECT_NEAR(rounded.v[lane], values.v[lane], std::abs(values.v[lane]) / 256);
  }
}

}  // namespace maxent::testing
