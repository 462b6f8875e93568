#include "kernels/cpu/executor.hpp"

#include <omp.h>
#include <sys/mman.h>

#include <cstdlib>
#include <new>

#ifdef __SSE__
#include <xmmintrin.h>
#endif

namespace maxent::cpu {
namespace {

/// Pixels that the entropy drives towards zero would otherwise slow every operation on them a hundredfold.
class FlushDenormals {
#ifdef __SSE__
 public:
  FlushDenormals() { _mm_setcsr(saved_ | 0x8040U); }
  ~FlushDenormals() { _mm_setcsr(saved_); }
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;

 private:
  unsigned saved_ = _mm_getcsr();
#endif
};

}  // namespace

void Release::operator()(void* memory) const { std::free(memory); }

void* allocate_bytes(Index bytes) {
  constexpr Index huge_page = Index{1} << 21;
  const Index alignment = bytes >= huge_page ? huge_page : 64;
  void* memory = std::aligned_alloc(alignment, round_up(std::max<Index>(bytes, 1), alignment));
  if (memory == nullptr) throw std::bad_alloc();
  if (alignment == huge_page) madvise(memory, bytes, MADV_HUGEPAGE);  // a hint: column passes cross many pages
  return std::memset(memory, 0, bytes);
}

void parallel_for(Index count, int threads, const std::function<void(Index, int)>& task) {
  if (threads == 1 || count == 1) {
    [[maybe_unused]] const FlushDenormals flush;
    for (Index index = 0; index < count; ++index) task(index, 0);
    return;
  }
#pragma omp parallel num_threads(threads)
  {
    [[maybe_unused]] const FlushDenormals flush;
    const int thread = omp_get_thread_num();
#pragma omp for schedule(static) nowait
    for (Index index = 0; index < count; ++index) task(index, thread);
  }
}

}  // namespace maxent::cpu
