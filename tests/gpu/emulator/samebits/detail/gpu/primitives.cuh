// Takes the place of the library's header of this name.
#pragma once

#include <cuda_runtime.h>

#include <bit>
#include <cstdint>

#include "samebits/detail/base/index.hpp"
#include "samebits/detail/storage/sixteen_bits.hpp"
#include "threads.hpp"

#define SAMEBITS_EMULATED
#define SAMEBITS_DEVICE inline

// Unrolling would only slow the build.
#undef SAMEBITS_UNROLL
#undef SAMEBITS_UNROLL_BY
#define SAMEBITS_UNROLL
#define SAMEBITS_UNROLL_BY(count)

namespace samebits::detail::inline SAMEBITS_BUILD::device {

inline int thread_index() { return emulator::here.thread; }
inline int block_threads() { return emulator::here.shape->threads; }
inline int block_index() { return emulator::here.block; }
inline int grid_blocks() { return emulator::here.shape->blocks; }
inline void* shared_memory() { return emulator::here.shared_memory; }

inline void block_barrier(std::source_location place = std::source_location::current()) {
  emulator::wait_for_block(place);
}
inline void warp_barrier() { emulator::trade_in_warp(0); }

using emulator::let_others_post;
using emulator::post_word;
inline std::uint64_t posted_word(const std::uint64_t* from) { return *from; }

inline unsigned word_of_lane(unsigned word, int lane) { return emulator::trade_in_warp(word)[lane & 31]; }

inline unsigned ballot(bool vote) {
  const unsigned* const votes = emulator::trade_in_warp(vote ? 1 : 0);
  unsigned all = 0;
  for (int lane = 0; lane < 32; ++lane) all |= votes[lane] << lane;
  return all;
}

inline int count_bits(unsigned word) { return std::popcount(word); }
inline float float_of_half(std::uint16_t bits) { return widened(from_bits<float16>(bits)); }
inline void atomic_add(std::int64_t* to, std::int64_t value) { *to += value; }
inline void atomic_or(std::int64_t* to, std::int64_t value) { *to |= value; }

template <int Bytes>
void copy_async(void* to, const void* from, int valid_bytes = Bytes) {
  emulator::start_copy(to, from, Bytes, valid_bytes);
}
template <int Bytes>
void copy_async_if(bool exists, void* to, const void* from) {
  copy_async<Bytes>(to, from, exists ? Bytes : 0);
}
using emulator::commit_copies;
template <int Pending>
void await_copies() {
  emulator::await_copies(Pending);
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device
