// Addresses in kernels: strided loads, steering the compiler's arithmetic on them, and prefetching.
#pragma once

#include "samebits/core/index.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

/// a + b, as a step that the compiler keeps. It would otherwise compute each address of an unrolled loop beforehand,
/// and run out of registers.
template <class Position>
SAMEBITS_INLINE Position hidden_sum(Position a, index_t b) {
  a += b;
  __asm__("" : "+r"(a));
  return a;
}

/// Transposes `Count` columns of rows that are `step` apart.
template <class V, int Count>
SAMEBITS_INLINE void load_columns(const typename V::element* from, index_t step, V (&columns)[Count]) {
  V::template load_columns<Count>([&](int row) SAMEBITS_INLINE_LAMBDA { return from + row * step; }, columns);
}

/// Asks for the memory `bytes` past `data`, which need not exist.
template <bool IntoL1 = true>
SAMEBITS_INLINE void prefetch_past(const void* data, index_t bytes) {
  const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(data) + static_cast<std::uintptr_t>(bytes);
  __builtin_prefetch(reinterpret_cast<const void*>(address), 0, IntoL1 ? 3 : 2);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD
