#include "kernels/cuda/executor.cuh"

#include <thrust/execution_policy.h>
#include <thrust/partition.h>

#include <cstring>
#include <stdexcept>

namespace maxent::cuda {
namespace {

/// Serves Thrust's temporaries for one call from memory that the executor already holds.
struct BumpAllocator {
  using value_type = char;
  char* next;
  char* end;

  char* allocate(std::ptrdiff_t bytes) {
    if (bytes > end - next) throw std::logic_error("Thrust asked for more temporary memory than was set aside");
    return std::exchange(next, next + round_up(bytes, 256));
  }
  void deallocate(char* /*memory*/, std::size_t /*bytes*/) {}
};

struct IsRunning {
  const int* running;
  __device__ bool operator()(int slot) const { return running[slot] != 0; }
};

}  // namespace

Executor::Executor(int ordinal, const Grid& grid, int slots)
    : ordinal_(ordinal), grid_(grid), thrust_bytes_(thrust_bytes(slots)) {
  make_current();
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
  stream_.reset(stream);
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "create an event");
  uploaded_.reset(event);
  partial_ = allocate<float>(sum_values(grid, slots));
  thrust_memory_ = allocate<char>(thrust_bytes_);
}

void* Executor::allocate_bytes(Index bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes), "allocate memory");
  DeviceArray<char> owner(static_cast<char*>(memory));
  check(cudaMemsetAsync(memory, 0, bytes, stream()), "clear memory");
  allocated_ += bytes;
  return owner.release();
}

void* Executor::allocate_pinned(Index bytes) {
  void* memory = nullptr;
  check(cudaMallocHost(&memory, bytes), "allocate pinned memory");
  return std::memset(memory, 0, bytes);
}

void Executor::copy(void* to, const void* from, Index bytes) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream()), "copy");
}

void Executor::wait() { check(cudaStreamSynchronize(stream()), "finish its work"); }

void Executor::mark_uploads() { check(cudaEventRecord(uploaded_.get(), stream()), "record an event"); }

void Executor::wait_for_uploads() { check(cudaEventSynchronize(uploaded_.get()), "finish a copy"); }

void Executor::make_current() { check(cudaSetDevice(ordinal_), "select the GPU"); }

Graph Executor::record(const std::function<void()>& launches) {
  const auto end_capture = [this] {
    cudaGraph_t graph = nullptr;
    const cudaError_t status = cudaStreamEndCapture(stream(), &graph);
    return std::pair(std::unique_ptr<CUgraph_st, Destroy<cudaGraphDestroy>>(graph), status);
  };
  // Relaxed, because other threads go on allocating and launching on their own streams.
  check(cudaStreamBeginCapture(stream(), cudaStreamCaptureModeRelaxed), "record a graph");
  try {
    launches();
  } catch (...) {
    end_capture();
    throw;
  }
  const auto [graph, status] = end_capture();
  check(status, "record a graph");
  cudaGraphExec_t executable = nullptr;
  check(cudaGraphInstantiate(&executable, graph.get(), 0), "instantiate a graph");
  Graph owner(executable);
  check(cudaGraphUpload(executable, stream()), "upload a graph");
  return owner;
}

void Executor::replay(const Graph& recording) { check(cudaGraphLaunch(recording.get(), stream()), "launch a graph"); }

int Executor::compact(int* slots, int count, const int* running) {
  BumpAllocator allocator{thrust_memory_.get(), thrust_memory_.get() + thrust_bytes_};
  const auto policy = thrust::cuda::par_nosync(allocator).on(stream());
  return static_cast<int>(thrust::stable_partition(policy, slots, slots + count, IsRunning{running}) - slots);
}

}  // namespace maxent::cuda
