// As much of an xsimd batch as simd_lanes.hpp uses, for WebAssembly, which older versions of xsimd lack.
#pragma once

#include "samebits/detail/lanes/cpu/vector_register.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

struct wasm_arch {};

template <class T, class Arch>
struct batch_of {
  using register_type = typename vector_register<T, 16>::type;
  static constexpr int size = 16 / sizeof(T);
  register_type data;

  SAMEBITS_INLINE batch_of(register_type all) : data(all) {}
  SAMEBITS_INLINE explicit batch_of(T each) : data{} {
    for (int i = 0; i < size; ++i) data[i] = each;
  }
  SAMEBITS_INLINE static batch_of load_unaligned(const T* from) {
    register_type all;
    __builtin_memcpy(&all, from, sizeof all);
    return all;
  }
  SAMEBITS_INLINE void store_unaligned(T* to) const { __builtin_memcpy(to, &data, sizeof data); }

  SAMEBITS_INLINE friend batch_of operator+(batch_of a, batch_of b) { return a.data + b.data; }
  SAMEBITS_INLINE friend batch_of operator&(batch_of a, batch_of b) { return a.data & b.data; }
  SAMEBITS_INLINE friend batch_of operator|(batch_of a, batch_of b) { return a.data | b.data; }
  SAMEBITS_INLINE friend batch_of operator^(batch_of a, batch_of b) { return a.data ^ b.data; }
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD
