// The pool of device memory of the library that a call's arrays belong to.
#pragma once

#include "shared_stream.hpp"

namespace binding {

/// As samebits::gpu::allocator, without CUDA's types.
struct scratch_source {
  void* (*allocate)(std::int64_t bytes, int device, std::uintptr_t stream);
  void (*release)(void* data) noexcept;
};

}  // namespace binding
