// As much of an xsimd batch as simd_lanes.hpp uses, for WebAssembly, which older versions of xsimd lack.
#pragma once

#include "samebits/detail/lanes/cpu/vector_register.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

struct wasm_arch {};

template <class T, class Arch>
struct lane_batch {
  using register_type = typename vector_register<T, 16>::type;
  static constexpr int size = 16 / sizeof(T);
  register_type data;

  SAMEBITS_INLINE lane_batch(register_type all) : data(all) {}
  SAMEBITS_INLINE explicit lane_batch(T each) : data{} {
    for (int i = 0; i < size; ++i) data[i] = each;
  }
  SAMEBITS_INLINE static lane_batch load_unaligned(const T* from) {
    register_type all;
    __builtin_memcpy(&all, from, sizeof all);
    return all;
  }
  SAMEBITS_INLINE void store_unaligned(T* to) const { __builtin_memcpy(to, &data, sizeof data); }

  SAMEBITS_INLINE friend lane_batch operator+(lane_batch a, lane_batch b) { return a.data + b.data; }
  SAMEBITS_INLINE friend lane_batch operator&(lane_batch a, lane_batch b) { return a.data & b.data; }
  SAMEBITS_INLINE friend lane_batch operator|(lane_batch a, lane_batch b) { return a.data | b.data; }
  SAMEBITS_INLINE friend lane_batch operator^(lane_batch a, lane_batch b) { return a.data ^ b.data; }
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD
