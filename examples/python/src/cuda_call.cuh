// The device, the stream and the scratch of one call from Python.
#pragma once

#include <samebits/gpu/context.cuh>

#include "scratch_source.hpp"

namespace binding {

/// The device is current while it lives. Without a stream, nothing tells which work writes the inputs or reads the
/// outputs, so it waits for the whole device at both ends.
class cuda_call : private samebits::gpu::allocator {
 public:
  cuda_call(int device, stream_handle stream, const scratch_source* scratch = nullptr)
      : current_(device), device_(device), waits_(!stream), scratch_(scratch), ctx_(start(stream)) {}
  cuda_call(const cuda_call&) = delete;
  cuda_call& operator=(const cuda_call&) = delete;
  /// A kernel's fault stays with the device, whose next use reports it.
  ~cuda_call() override {
    if (waits_) cudaDeviceSynchronize();
  }

  const samebits::gpu::context& context() const { return ctx_; }

 private:
  samebits::gpu::context start(stream_handle stream) {
    using samebits::detail::device::require_success;
    require_success("gpu", "select the arrays' device", current_.status());
    if (waits_) require_success("gpu", "wait for arrays that have no stream in common", cudaDeviceSynchronize());
    // NOLINTNEXTLINE(performance-no-int-to-ptr): Python has streams as integers.
    auto* const own = reinterpret_cast<cudaStream_t>(stream.value_or(0));
    // A pool is for its library's own streams.
    return samebits::gpu::context(
        {.stream = own,
         .allocator = waits_ || scratch_ == nullptr ? nullptr : static_cast<samebits::gpu::allocator*>(this)});
  }

  void* allocate(samebits::index_t bytes, cudaStream_t stream) override {
    return scratch_->allocate(bytes, device_, reinterpret_cast<std::uintptr_t>(stream));
  }
  void release(void* data, cudaStream_t /*stream*/) noexcept override { scratch_->release(data); }

  samebits::detail::device::device_scope current_;
  int device_;
  bool waits_;
  const scratch_source* scratch_;
  samebits::gpu::context ctx_;
};

}  // namespace binding
