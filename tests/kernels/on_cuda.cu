#include "kernels/cuda/batched_fft.cuh"
#include "tests/kernels/suite.hpp"

namespace maxent::testing {

struct Gpu {
  using Executor = cuda::Executor;
  static constexpr int where = 0;  ///< the first card
  static bool available() {
    std::string why_none;
    return cuda::card_count(why_none) > 0;
  }
};

INSTANTIATE_TYPED_TEST_SUITE_P(OnGpu, Kernels, Gpu);

using LargeGpu = Kernels<Gpu>;

TEST_F(LargeGpu, IndexingHoldsPast2To31) {
  if (cuda::free_bytes(0) < Index{30} << 30) GTEST_SKIP() << "needs 30 GB of free GPU memory";
  check_far_slots(2052);
}

}  // namespace maxent::testing
