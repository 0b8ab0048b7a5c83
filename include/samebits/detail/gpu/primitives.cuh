// All that kernels use of the device. The emulator in the tests replaces this header, and no other.
#pragma once

#if !defined(__CUDACC__)
#error "samebits/cuda.cuh needs nvcc: include it from a .cu file"
#endif

#include <cuda_runtime.h>

#include <cstdint>

#include "samebits/detail/base/index.hpp"

#define SAMEBITS_DEVICE __device__ SAMEBITS_INLINE

namespace samebits::detail::inline SAMEBITS_BUILD::device {

SAMEBITS_DEVICE int thread_index() { return static_cast<int>(threadIdx.x); }
SAMEBITS_DEVICE int block_threads() { return static_cast<int>(blockDim.x); }
SAMEBITS_DEVICE int block_index() { return static_cast<int>(blockIdx.x); }
SAMEBITS_DEVICE int grid_blocks() { return static_cast<int>(gridDim.x); }

SAMEBITS_DEVICE void* shared_memory() {
  extern __shared__ uint4 samebits_shared_memory[];
  return samebits_shared_memory;
}

SAMEBITS_DEVICE void block_barrier() { __syncthreads(); }
SAMEBITS_DEVICE void warp_barrier() { __syncwarp(); }

// Words that pass between the blocks of a cooperative launch. Each is whole, and they are in no order with others.
SAMEBITS_DEVICE void post_word(std::uint64_t* to, std::uint64_t word) {
  __asm__ volatile("st.relaxed.gpu.global.u64 [%0], %1;" ::"l"(to), "l"(word) : "memory");
}
SAMEBITS_DEVICE std::uint64_t posted_word(const std::uint64_t* from) {
  std::uint64_t word;
  __asm__ volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(word) : "l"(from) : "memory");
  return word;
}
/// Between two polls. A device runs the other threads unasked.
SAMEBITS_DEVICE void let_others_post() {}

// For all 32 lanes together.
SAMEBITS_DEVICE unsigned word_of_lane(unsigned word, int lane) { return __shfl_sync(~0U, word, lane); }
SAMEBITS_DEVICE unsigned ballot(bool vote) { return __ballot_sync(~0U, vote); }

SAMEBITS_DEVICE int count_bits(unsigned word) { return __popc(word); }

/// The float that the bits of a float16 stand for, in one instruction. A NaN stays some NaN.
SAMEBITS_DEVICE float float_of_half(std::uint16_t bits) {
  float value;
  __asm__("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  return value;
}

// On integers, so their order cannot matter.
SAMEBITS_DEVICE void atomic_add(std::int64_t* to, std::int64_t value) {
  atomicAdd(reinterpret_cast<unsigned long long*>(to), static_cast<unsigned long long>(value));
}
SAMEBITS_DEVICE void atomic_or(std::int64_t* to, std::int64_t value) {
  atomicOr(reinterpret_cast<unsigned long long*>(to), static_cast<unsigned long long>(value));
}

/// Starts to copy `Bytes`, which is 4, 8 or 16, between aligned addresses in global and shared memory. It reads
/// `valid_bytes`, and the rest become 0.
template <int Bytes>
SAMEBITS_DEVICE void copy_async(void* to, const void* from, int valid_bytes = Bytes) {
#if __CUDA_ARCH__ >= 800
  const auto shared = static_cast<unsigned>(__cvta_generic_to_shared(to));
  if constexpr (Bytes == 16) {
    __asm__ volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared), "l"(from), "r"(valid_bytes));
  } else {
    __asm__ volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(shared), "l"(from), "n"(Bytes),
                     "r"(valid_bytes));
  }
#else
  for (int i = 0; i < Bytes; i += 4) {
    unsigned word = 0;
    if (i < valid_bytes) word = __ldcg(static_cast<const unsigned*>(from) + i / 4);
    __builtin_memcpy(static_cast<char*>(__builtin_assume_aligned(to, 4)) + i, &word, 4);
  }
#endif
}

/// The same for all the bytes or, unless `exists`, for none.
template <int Bytes>
SAMEBITS_DEVICE void copy_async_if(bool exists, void* to, const void* from) {
#if __CUDA_ARCH__ >= 800
  __asm__ volatile(
      "{ .reg .pred absent; setp.eq.s32 absent, %3, 0; cp.async.ca.shared.global [%0], [%1], %2, absent; }" ::"r"(
          static_cast<unsigned>(__cvta_generic_to_shared(to))),
      "l"(from), "n"(Bytes), "r"(static_cast<int>(exists)));
#else
  copy_async<Bytes>(to, from, exists ? Bytes : 0);
#endif
}

/// Closes the group of this thread's copies since the last call.
SAMEBITS_DEVICE void commit_copies() {
#if __CUDA_ARCH__ >= 800
  __asm__ volatile("cp.async.commit_group;" ::: "memory");
#endif
}

/// Waits for all but this thread's newest `Pending` groups. Other threads see them after a barrier.
template <int Pending>
SAMEBITS_DEVICE void await_copies() {
#if __CUDA_ARCH__ >= 800
  __asm__ volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
#endif
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device
