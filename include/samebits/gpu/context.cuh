// Where a GPU call runs, and where its scratch comes from. Neither changes a bit of any result.
#pragma once

#include "samebits/detail/gpu/device_buffer.cuh"
#include "samebits/detail/gpu/queue.cuh"

namespace samebits::detail {
struct gpu_access;
}

namespace samebits::gpu {

/// Device memory for scratch. Calls on one stream may share it; calls that can run at once may not. Copies refer to the
/// same memory.
class workspace {
 public:
  /// Allocates on the current device.
  SAMEBITS_PER_BUILD explicit workspace(detail::any_index bytes)
      : bytes_(checked(bytes)), owner_(detail::device::device_buffer("gpu::workspace", bytes)), data_(owner_.get()) {}

  /// Borrows the caller's memory, which must be aligned to 16 bytes.
  SAMEBITS_PER_BUILD workspace(void* data, detail::any_index bytes) : bytes_(checked(bytes)), data_(data) {
    if (reinterpret_cast<std::uintptr_t>(data) % 16 != 0)
      detail::refuse("gpu::workspace", "the memory must be aligned to 16 bytes");
  }

  SAMEBITS_INLINE index_t bytes() const { return bytes_; }

 private:
  friend struct detail::gpu_access;

  SAMEBITS_PER_BUILD static index_t checked(index_t bytes) {
    if (bytes < 0) detail::refuse("gpu::workspace", "bytes is %" PRId64 ", but must not be negative", bytes);
    return bytes;
  }

  index_t bytes_;
  std::shared_ptr<void> owner_;
  void* data_;
};

struct context_options {
  cudaStream_t stream = nullptr;
  /// It must outlive the context's work.
  workspace* scratch = nullptr;
  /// For scratch, if there is no workspace. Without either, calls use cudaMallocAsync on the stream.
  gpu::allocator* allocator = nullptr;
};

/// For the device that is current when it is made, and which must be current for each call. Immutable.
class context {
 public:
  /// Throws cuda_error if there is no device.
  SAMEBITS_PER_BUILD explicit context(const context_options& options = {});

  SAMEBITS_INLINE cudaStream_t stream() const { return state_.stream; }
  SAMEBITS_INLINE int device() const { return state_.device; }

 private:
  friend struct detail::gpu_access;

  detail::device_state state_ = {};
};

}  // namespace samebits::gpu

struct samebits::detail::gpu_access {
  /// Checks `scratch`, which takes the place of the context's.
  SAMEBITS_INLINE static device_state with_scratch(const char* call, device_state state,
                                                   const gpu::workspace* scratch) {
    if (scratch == nullptr) return state;
    state.scratch = {};
    device::queue(call, state)
        .require_on_device("the workspace in bytes",
                           strided(static_cast<const char*>(scratch->data_), scratch->bytes_, 1));
    state.scratch = {scratch->data_, scratch->bytes_, true};
    return state;
  }

  SAMEBITS_INLINE static device::queue queue(const char* call, const gpu::context& ctx,
                                             const gpu::workspace* scratch = nullptr) {
    return {call, with_scratch(call, ctx.state_, scratch)};
  }

  /// For tests, which lower them to get other launch shapes.
  SAMEBITS_INLINE static device_limits& limits(gpu::context& ctx) { return ctx.state_.limits; }
};

inline samebits::gpu::context::context(const context_options& options) {
  const char* const call = "gpu::context";
  int count = 0;
  detail::device::require_success(call, "find a device", cudaGetDeviceCount(&count));
  detail::device::require_success(call, "find a device", cudaGetDevice(&state_.device));
  const auto attribute = [&](cudaDeviceAttr which) {
    int value = 0;
    detail::device::require_success(call, "describe the device", cudaDeviceGetAttribute(&value, which, state_.device));
    return value;
  };
  state_.limits = {attribute(cudaDevAttrMultiProcessorCount), attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin),
                   attribute(cudaDevAttrMaxGridDimX), attribute(cudaDevAttrCooperativeLaunch) != 0};
  state_.stream = options.stream;
  state_.allocator = options.allocator;
  state_ = detail::gpu_access::with_scratch(call, state_, options.scratch);
}
