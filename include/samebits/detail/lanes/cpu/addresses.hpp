// Addresses in kernels: strided loads, steering the compiler's arithmetic on them, and prefetching.
#pragma once

#include "samebits/detail/base/bits.hpp"
#include "samebits/detail/runtime/tuning.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

/// a + b, as a step that the compiler keeps. It would otherwise compute each address of an unrolled loop beforehand,
/// and run out of registers.
template <class Position>
SAMEBITS_INLINE Position hidden_sum(Position a, index_t b) {
  return opaque(a + b);
}

/// At most `count` elements.
template <class V>
SAMEBITS_INLINE V load_some(const typename V::element* from, index_t count) {
  return count >= V::width ? V::load(from) : V::load_first(from, count);
}

template <class V>
SAMEBITS_INLINE void store_some(V values, typename V::element* to, index_t count) {
  count >= V::width ? values.store(to) : values.store_first(to, count);
}

/// `count` elements, from 1 to the width, that are `step` apart.
template <class V, class T>
SAMEBITS_INLINE V load_strided(const T* from, index_t step, index_t count) {
  if (step == 1) return V::load_first(from, count);
  if (step == 0) return V::load_broadcast(from);
  T lanes[V::width] = {};
  for (index_t i = 0; i < count; ++i) lanes[i] = from[i * step];
  return V::load(lanes);
}

template <class V, class T>
SAMEBITS_INLINE void store_strided(V values, T* to, index_t step, index_t count) {
  if (step == 1) return store_some(values, to, count);
  T lanes[V::width];
  values.store(lanes);
  for (index_t i = 0; i < count; ++i) to[i * step] = lanes[i];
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

/// For a loop that reads `Bytes` at a time, in order. A `Busy` one has too much work to hide a trip to the L2 cache.
template <index_t Bytes, bool Busy = true>
SAMEBITS_INLINE void prefetch_stream(const void* data) {
  SAMEBITS_UNROLL
  for (index_t line = 0; line < Bytes; line += line_bytes) prefetch_past<Busy>(data, tuning::stream_ahead_bytes + line);
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD
