// Rounding a float function's estimate in double, and noticing when that could be wrong.
#pragma once

#include "samebits/arith/lane_array.hpp"
#include "samebits/arith/one_lane.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

/// a * b + c with one rounding or two, whichever is faster. Only for estimates whose bound allows for both.
template <class V>
SAMEBITS_HD V multiply_add(V a, V b, V c) {
  if constexpr (V::has_fma) {
    return fused(a, b, c);
  } else {
    return a * b + c;
  }
}

/// Out of line, and through memory, so that the fast path keeps its registers.
template <class Function>
SAMEBITS_HOST_DEVICE SAMEBITS_COLD void redo_unsettled(const float* x, float* low, const float* high, int count) {
  for (int i = 0; i < count; ++i) {
    if (to_bits(low[i]) != to_bits(high[i])) low[i] = from_bits<float>(Function::accurate(x[i]));
  }
}

/// The correctly rounded value of a function that is not negative, at finite arguments.
///
/// `Function::estimate` is within a relative `Function::error_bound` of the real value. Where both ends of
/// that interval round to the same float, so does the real value. Elsewhere `Function::accurate` decides.
template <class Function, class V>
SAMEBITS_HD V correctly_rounded(V x) {
  const auto estimate = Function::estimate(widen(x));
  using wide = decltype(widen(x));
  const V low = narrow(estimate * wide::broadcast(1 - Function::error_bound));
  const V high = narrow(estimate * wide::broadcast(1 + Function::error_bound));
  if (__builtin_expect(!V::any(less(low, high)), 1)) return low;
  float lanes[3][V::width];
  x.store(lanes[0]);
  low.store(lanes[1]);
  high.store(lanes[2]);
  redo_unsettled<Function>(lanes[0], lanes[1], lanes[2], V::width);
  return V::load(lanes[1]);
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD
