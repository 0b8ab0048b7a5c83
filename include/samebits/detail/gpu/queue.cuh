// One call's way to its stream: checks on pointers, launches and scratch.
#pragma once

#include "samebits/detail/base/tensor_checks.hpp"
#include "samebits/detail/gpu/cuda_error.cuh"
#include "samebits/detail/gpu/device_state.cuh"
#include "samebits/detail/gpu/memory_kind.cuh"
#include "samebits/detail/gpu/primitives.cuh"
#include "samebits/detail/runtime/scratch.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

/// A kernel is a struct of its parameters, with `operator()`, `most_threads` and `least_blocks` for each processor.
template <class Kernel>
__global__ void __launch_bounds__(Kernel::most_threads, Kernel::least_blocks)
    run_kernel(const __grid_constant__ Kernel kernel) {
  kernel();
}

struct launch_shape {
  index_t blocks;
  index_t threads;
  index_t shared_bytes = 0;
  /// All of `blocks` run, and at once. Otherwise there may be fewer, and the kernel loops.
  bool cooperative = false;
};

class queue {
 public:
  queue(const char* call, const device_state& state) : call_(call), state_(state) {
    int current = 0;
    require("find the current device", cudaGetDevice(&current));
    if (current != state.device)
      refuse(call, "the context is for device %d, but device %d is current", state.device, current);
  }

  const char* call() const { return call_; }
  const device_limits& limits() const { return state_.limits; }
  void require(const char* doing, cudaError_t code) const { require_success(call_, doing, code); }

  bool is_host_memory(const void* address) const { return !kind_of(address).is_for_kernels(); }

  /// For an argument or a tensor_argument.
  template <class Argument>
  void require_on_device(const Argument& checked) const {
    const auto& place = checked.place();
    if (place.empty()) return;
    const std::uintptr_t ends[] = {place.low, place.high - 1};
    for (const std::uintptr_t address : ends) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr): it is only asked about.
      const memory_kind found = kind_of(reinterpret_cast<const void*>(address));
      if (found.type == cudaMemoryTypeDevice && found.device != state_.device)
        checked.refuse_alone("it is on another device than the context's");
      if (!found.is_for_kernels()) {
        checked.refuse_alone(address == place.low
                                 ? "it is in host memory, and a GPU call needs device or managed memory"
                                 : "it reaches past the end of its device memory");
      }
    }
    if (place.low % static_cast<std::uintptr_t>(place.element_bytes) != 0)
      checked.refuse_alone("its pointer is not aligned for its type");
    const auto lent = reinterpret_cast<std::uintptr_t>(state_.scratch.data);
    if (place.low < lent + static_cast<std::uintptr_t>(state_.scratch.bytes) && lent < place.high)
      checked.refuse_alone("it overlaps the workspace");
  }

  template <class View>
  void require_on_device(const char* name, const View& view) const {
    require_on_device(argument(call_, name, view));
  }
  template <class T>
  void require_on_device(const char* name, const tensor_view<T>& view) const {
    require_on_device(tensor_argument(call_, name, view));
  }

  template <class Kernel>
  void launch(const Kernel& kernel, const launch_shape& shape) const {
    if (shape.blocks == 0) return;
    // Always the device's limit, so that calls on other threads cannot lower it under this one.
    if (shape.shared_bytes > 48 * 1024) {
      require(
          "allow a kernel its shared memory",
          cudaFuncSetAttribute(run_kernel<Kernel>, cudaFuncAttributeMaxDynamicSharedMemorySize, limits().shared_bytes));
    }
    cudaLaunchAttribute cooperative = {};
    cooperative.id = cudaLaunchAttributeCooperative;
    cooperative.val.cooperative = 1;
    cudaLaunchConfig_t config = {};
    config.gridDim =
        dim3(static_cast<unsigned>(shape.cooperative ? shape.blocks : least(shape.blocks, limits().most_blocks)));
    config.blockDim = dim3(static_cast<unsigned>(shape.threads));
    config.dynamicSmemBytes = static_cast<std::size_t>(shape.shared_bytes);
    config.stream = state_.stream;
    config.attrs = &cooperative;
    config.numAttrs = shape.cooperative ? 1 : 0;
    require("launch a kernel", cudaLaunchKernelEx(&config, run_kernel<Kernel>, kernel));
  }

  /// What a further `stream_scratch` may take.
  index_t spare_scratch() const {
    return state_.scratch.given ? (state_.scratch.bytes - scratch_used_) / line_bytes * line_bytes : INT64_MAX;
  }

  /// For a call that takes scratch again after it has begun to write.
  void require_spare_scratch(index_t bytes) const {
    if (round_up(bytes, line_bytes) > spare_scratch()) {
      refuse(call_, "the workspace holds %" PRId64 " bytes, but the call needs %" PRId64, state_.scratch.bytes,
             scratch_used_ + round_up(bytes, line_bytes));
    }
  }

  void clear(void* data, index_t bytes) const {
    require("clear scratch", cudaMemsetAsync(data, 0, static_cast<std::size_t>(bytes), state_.stream));
  }

  void synchronize() const { require("finish the stream's work", cudaStreamSynchronize(state_.stream)); }

  bool is_capturing() const {
    cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
    cudaGraph_t graph = nullptr;
    require("ask about a capture", cudaStreamGetCaptureInfo(state_.stream, &status, nullptr, &graph));
    return status != cudaStreamCaptureStatusNone;
  }

  /// It waits for the stream.
  void copy_to_host(void* to, const void* from, index_t bytes) const {
    require("copy to the host",
            cudaMemcpyAsync(to, from, static_cast<std::size_t>(bytes), cudaMemcpyDeviceToHost, state_.stream));
    synchronize();
  }

 private:
  friend class stream_scratch;

  memory_kind kind_of(const void* address) const { return kind_of_memory(call_, state_.stream, address); }

  const char* call_;
  device_state state_;
  index_t scratch_used_ = 0;
};

/// Memory for the launches that are queued while this lives: the workspace's next part, or else the
/// allocator's or CUDA's, in stream order.
class stream_scratch {
 public:
  stream_scratch(queue& owner, index_t bytes) : owner_(owner), bytes_(round_up(bytes, line_bytes)) {
    if (bytes == 0) return;
    const device_state& state = owner.state_;
    if (state.scratch.given) {
      owner.require_spare_scratch(bytes);
      data_ = static_cast<char*>(state.scratch.data) + owner.scratch_used_;
    } else if (state.allocator == nullptr) {
      owner.require("allocate scratch", cudaMallocAsync(&data_, static_cast<std::size_t>(bytes), state.stream));
    } else {
      data_ = state.allocator->allocate(bytes, state.stream);
      if (data_ == nullptr) refuse(owner.call_, "the allocator gave no memory for %" PRId64 " bytes", bytes);
    }
    owner.scratch_used_ += bytes_;
  }
  stream_scratch(const stream_scratch&) = delete;
  stream_scratch& operator=(const stream_scratch&) = delete;
  /// Freeing fails only on a stream that is broken already, which its next use reports.
  ~stream_scratch() {
    const device_state& state = owner_.state_;
    owner_.scratch_used_ -= bytes_;
    if (bytes_ == 0 || state.scratch.given) return;
    state.allocator == nullptr ? void(cudaFreeAsync(data_, state.stream))
                               : state.allocator->release(data_, state.stream);
  }

  template <class T = void>
  T* data() const {
    return static_cast<T*>(data_);
  }

 private:
  queue& owner_;
  index_t bytes_;
  void* data_ = nullptr;
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device
