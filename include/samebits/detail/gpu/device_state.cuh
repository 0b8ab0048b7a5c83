// What a GPU context holds.
#pragma once

#include <cuda_runtime.h>

#include "samebits/detail/base/index.hpp"

namespace samebits::gpu {

/// A source of scratch, such as a framework's own pool. Both functions are called during a call, on its thread.
class allocator {
 public:
  virtual ~allocator() = default;

  /// Device memory, aligned to 16 bytes, for work that is queued on `stream` from now on. It throws if it has none.
  virtual void* allocate(index_t bytes, cudaStream_t stream) = 0;
  /// The work that uses the memory has been queued on `stream`, but may not have run.
  virtual void release(void* data, cudaStream_t stream) noexcept = 0;
};

}  // namespace samebits::gpu

namespace samebits::detail {

/// These choose launch shapes, and never reach a result.
struct device_limits {
  int processors;
  /// The most that one block may have.
  int shared_bytes;
  int most_blocks;
  bool cooperative;
};

/// The caller's workspace, if there is one.
struct lent_memory {
  void* data = nullptr;
  index_t bytes = 0;
  bool given = false;
};

struct device_state {
  int device;
  device_limits limits;
  cudaStream_t stream;
  lent_memory scratch;
  gpu::allocator* allocator;
};

}  // namespace samebits::detail
