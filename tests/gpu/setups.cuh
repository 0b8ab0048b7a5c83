// The launch shapes that the cases run with and, in the emulator, the orders of threads.
#pragma once

#include <algorithm>
#include <samebits/cuda.cuh>
#include <string>
#include <vector>

#if defined(SAMEBITS_EMULATED)
#include "runtime.hpp"
#endif

namespace test {

inline void require_cuda(cudaError_t code) {
  if (code != cudaSuccess) throw std::runtime_error(cudaGetErrorName(code));
}

/// It does not wait for the default stream, so work that strays there is missed.
inline cudaStream_t stream() {
  static cudaStream_t own = [] {
    cudaStream_t made = nullptr;
    require_cuda(cudaStreamCreateWithFlags(&made, cudaStreamNonBlocking));
    return made;
  }();
  return own;
}

template <class Queue>
cudaGraphExec_t captured(const Queue& queue) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  require_cuda(cudaStreamBeginCapture(stream(), cudaStreamCaptureModeGlobal));
  try {
    queue();
  } catch (...) {
    // Or every later case would fail too.
    cudaStreamEndCapture(stream(), &graph);
    throw;
  }
  require_cuda(cudaStreamEndCapture(stream(), &graph));
  require_cuda(cudaGraphInstantiate(&executable, graph, 0));
  require_cuda(cudaGraphDestroy(graph));
  return executable;
}

struct gpu_setup {
  std::string name;
  samebits::detail::device_limits most;
  /// Forward, reversed or shuffled.
  int order;

  samebits::gpu::context enter(samebits::gpu::workspace* scratch = nullptr) const {
#if defined(SAMEBITS_EMULATED)
    emulator::current_schedule().turns = static_cast<emulator::order>(order);
    emulator::runtime().guards_fronts = order == 2;
#endif
    samebits::gpu::context ctx({.stream = stream(), .scratch = scratch});
    auto& limits = samebits::detail::gpu_access::limits(ctx);
    limits = {std::min(limits.processors, most.processors), std::min(limits.shared_bytes, most.shared_bytes),
              std::min(limits.most_blocks, most.most_blocks), limits.cooperative && most.cooperative};
    return ctx;
  }
};

inline const gpu_setup whole_device = {"the whole device", {INT32_MAX, INT32_MAX, INT32_MAX, true}, 0};
inline const gpu_setup one_processor = {"one processor and two blocks", {1, 64 * 1024, 2, false}, 1};
inline const gpu_setup six_processors = {"six processors", {6, 99 * 1024, INT32_MAX, true}, 2};
inline const gpu_setup gpu_setups[] = {whole_device, one_processor, six_processors};

}  // namespace test
