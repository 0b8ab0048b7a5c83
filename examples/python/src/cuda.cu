// The back end for CUDA tensors.
#include <samebits/cuda.cuh>

#include "common_calls.hpp"
#include "cuda_call.cuh"
#include "on_cuda.hpp"

namespace binding {

bool has_cuda() { return true; }

void on_cuda(int device, stream_handle stream, const scratch_source* scratch,
             const std::function<void(const backend&)>& work) {
  const cuda_call call(device, stream, scratch);
  work(common_calls<sb::gpu::context>(call.context()));
}

}  // namespace binding
