// Values passing between the blocks of a cooperative launch, with no barrier over the grid.
//
// Each 32 bits travel in one word with the number of their delivery, and a reader polls until that number appears. So a
// delivery costs one trip through the L2 cache, where a barrier would add a fence, an atomic addition and a poll.
#pragma once

#include "samebits/detail/gpu/primitives.cuh"
#include "samebits/detail/lanes/one_lane.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

/// In each delivery some thread of a team posts each of `size` values, and each block of it receives them all.
///
/// Two sets of words suffice, if a barrier over the block lies between receiving and posting: nobody posts delivery
/// n + 2 before all have posted n + 1, and so have received n.
template <class T>
class mailbox {
 public:
  /// The memory must start as zeros.
  SAMEBITS_HD static index_t words(index_t size) { return 2 * size * parts; }

  SAMEBITS_DEVICE mailbox(std::uint64_t* memory, int size) : memory_(memory), count_(size * parts) {}

  SAMEBITS_DEVICE void post(int place, one_lane<T> value) const {
    unsigned halves[parts];
    __builtin_memcpy(halves, &value, sizeof value);
    SAMEBITS_UNROLL
    for (int i = 0; i < parts; ++i)
      post_word(current() + place * parts + i, std::uint64_t{delivery_} << 32 | halves[i]);
  }

  /// For the whole block. It ends the delivery.
  SAMEBITS_DEVICE void receive(T* to) {
    for (int first = thread_index(); first < count_; first += in_flight * block_threads()) {
      std::uint64_t found[in_flight];
      while (!poll(first, found)) let_others_post();
      SAMEBITS_UNROLL
      for (int i = 0; i < in_flight; ++i) {
        const auto half = static_cast<unsigned>(found[i]);
        const int place = first + i * block_threads();
        if (place < count_) __builtin_memcpy(reinterpret_cast<unsigned*>(to) + place, &half, sizeof half);
      }
    }
    ++delivery_;
  }

 private:
  static constexpr int parts = sizeof(T) / 4;
  static constexpr int in_flight = 4;

  SAMEBITS_DEVICE std::uint64_t* current() const { return memory_ + (delivery_ % 2 == 0 ? 0 : count_); }

  SAMEBITS_DEVICE bool poll(int first, std::uint64_t (&found)[in_flight]) const {
    SAMEBITS_UNROLL
    for (int i = 0; i < in_flight; ++i) {
      const int place = first + i * block_threads();
      found[i] = place < count_ ? posted_word(current() + place) : std::uint64_t{delivery_} << 32;
    }
    bool has_all = true;
    SAMEBITS_UNROLL
    for (const std::uint64_t word : found) has_all &= word >> 32 == delivery_;
    return has_all;
  }

  std::uint64_t* memory_;
  int count_;
  unsigned delivery_ = 1;
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device
