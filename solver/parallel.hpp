#pragma once

#include <exception>
#include <mutex>

#include "kernels/extent.hpp"

namespace maxent {

/// Runs task(index) for each index below `count` on all cores, and passes on the exception of the lowest index.
template <class Task>
void in_parallel(Index count, Task task) {
  // Inside even a region of one thread, OpenMP would start new threads for each inner loop.
  if (count == 1) return task(0);
  std::mutex lock;
  std::exception_ptr failure;
  Index failed = count;
#pragma omp parallel for schedule(dynamic)
  for (Index index = 0; index < count; ++index) {
    try {
      task(index);
    } catch (...) {
      const std::lock_guard guard(lock);
      if (index < failed) failure = std::current_exception();
      failed = std::min(failed, index);
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace maxent
