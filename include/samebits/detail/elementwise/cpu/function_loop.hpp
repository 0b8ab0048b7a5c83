// A correctly rounded function over an array.
#pragma once

#include "samebits/detail/elementwise/cpu/powers_in_floats.hpp"
#include "samebits/detail/elementwise/formula/correct_rounding.hpp"
#include "samebits/detail/lanes/cpu/array_loops.hpp"
#include "samebits/detail/runtime/tuning.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

/// The one copy of the function's loop, which the kernels of every family call.
template <class Function, class V, class T>
__attribute__((noinline)) void apply_function_to(const T* x, T* y, index_t count) {
  if constexpr (sizeof(T) == 4) {
    elementwise_long<function_lanes<V>>(count, y, SAMEBITS_FORMULA((apply_on_lanes<Function, V>)), x);
  } else {
    // In three passes. The steps for a double depend on each other, and shorter chains of them overlap better.
    T values[tuning::staged_values];
    for (index_t first = 0; first < count; first += tuning::staged_values) {
      const index_t size = least(tuning::staged_values, count - first);
      for_each_vector<V>(size, [&](index_t i, auto load)
                                   SAMEBITS_INLINE_LAMBDA { prepared<Function>(load(x + first)).store(values + i); });
      round_carefully<Function, V>(values, size);
      elementwise<V>(size, y + first, SAMEBITS_FORMULA(completed<Function>), x + first, values);
    }
  }
}

template <class Function, class V, class T>
__attribute__((noinline)) void apply_function_to(const T* a, const T* b, T* y, index_t count) {
  elementwise_long<function_lanes<V>>(count, y, SAMEBITS_FORMULA(Function::apply), a, b);
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD
