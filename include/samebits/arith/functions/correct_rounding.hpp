// Rounding a function's estimate, noticing when that could be wrong, and then doing better.
//
// A function has three ways to its value, which are tried in turn:
//
//   for_float(x)    in double lanes, within a relative 2^-float_bits. For floats alone
//   for_double(x)   in two doubles, with a bound on the error
//   accurate(x)     in 320 bits, within a relative 2^-280: the magnitude, as round_to_bits takes it
//
// Where both ends of an estimate's interval round alike, so does the real value. The arguments are finite, and
// already clamped to where the function saturates.
#pragma once

#include "samebits/arith/error_free.hpp"
#include "samebits/arith/functions/polynomial.hpp"
#include "samebits/arith/functions/wide_float.hpp"
#include "samebits/arith/lane_array.hpp"
#include "samebits/arith/one_lane.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

/// The real value is within `error` of `value`, both times `factor`. That is a power of two, which keeps the others
/// normal where the result overflows or is subnormal. `value.low` is small beside `value.high`.
template <class D>
struct estimate {
  two_parts<D> value;
  D error;
  D factor;
};

/// The factor of results that may be subnormal.
inline constexpr double small_factor = 0x1p-128;

/// `Scaled` is whether the factor may be other than 1. The value must then be positive.
template <bool Scaled, class D>
SAMEBITS_HD interval<D> rounded_ends(estimate<D> e) {
  if constexpr (Scaled) {
    // Adding the least normal number to a smaller one rounds it at the place where a subnormal ends.
    const D least_normal =
        D::select(less(e.factor, D::broadcast(1)), D::broadcast(0x1p-1022 / small_factor), D::zero());
    const D anchor = D::select(less(e.value.high + e.value.low, least_normal), least_normal, D::zero());
    const two_parts<D> sum = ordered_two_sum(anchor, e.value.high);
    const D low = sum.low + e.value.low;
    const D error = multiply_add(anchor, D::broadcast(0x1p-100), e.error);
    return {((sum.high + (low - error)) - anchor) * e.factor, ((sum.high + (low + error)) - anchor) * e.factor};
  } else {
    return {e.value.high + (e.value.low - e.error), e.value.high + (e.value.low + e.error)};
  }
}

/// A value that cannot be 0 is moved by its bits, which spares the multipliers.
template <bool MayBeZero, int ErrorBits, class D>
SAMEBITS_HD auto narrowed_ends(D value) {
  constexpr std::uint64_t ulps = std::uint64_t{1} << (53 - ErrorBits);
  constexpr double relative_error = static_cast<double>(ulps) * 0x1p-53;
  using V = decltype(narrow(value));
  if constexpr (MayBeZero) {
    return interval<V>{narrow(value * D::broadcast(1 - relative_error)),
                       narrow(value * D::broadcast(1 + relative_error))};
  } else {
    return interval<V>{narrow(add_bits(value, D::broadcast_bits(0 - ulps))),
                       narrow(add_bits(value, D::broadcast_bits(ulps)))};
  }
}

template <class Function, class V>
SAMEBITS_HD interval<V> fast_ends(V x) {
  if constexpr (sizeof(typename V::element) == 4) {
    return narrowed_ends<Function::has_a_zero, Function::float_bits>(Function::for_float(widen(x)));
  } else {
    return rounded_ends<Function::is_scaled>(Function::for_double(x));
  }
}

/// `near` is close to the result, and has its sign.
template <class Function, real T>
SAMEBITS_HOST_DEVICE T slowly_rounded(T x, T near) {
  if constexpr (sizeof(T) == 4) {
    const interval<one_lane<float>> ends = narrowed_ends<true, 50>(fast_ends<Function>(widen(one_lane<float>{x})).low);
    if (to_bits(ends.low.value) == to_bits(ends.high.value)) return ends.low.value;
  }
  return from_bits<T>(round_to_bits<T>(Function::accurate(x)) | (to_bits(near) & format<T>::sign));
}

/// Out of line, and through memory, so that the fast path keeps its registers.
template <class Function, real T>
SAMEBITS_HOST_DEVICE SAMEBITS_COLD void redo_unsettled(const T* x, T* low, const T* high, int count) {
  for (int i = 0; i < count; ++i) {
    if (magnitude_bits(low[i]) != magnitude_bits(high[i])) low[i] = slowly_rounded<Function>(x[i], high[i]);
  }
}

template <class Function, class V>
SAMEBITS_HD V correctly_rounded(V x) {
  interval<V> ends = fast_ends<Function>(x);
  if (__builtin_expect(!V::any(unequal(ends.low, ends.high)), 1)) return ends.low;
  typename V::element lanes[3][V::width];
  x.store(lanes[0]);
  ends.low.store(lanes[1]);
  ends.high.store(lanes[2]);
  redo_unsettled<Function>(lanes[0], lanes[1], lanes[2], V::width);
  return V::load(lanes[1]);
}

/// The first argument for float lanes, and the second for double lanes.
template <class V>
SAMEBITS_HD V by_type(float for_float, double for_double) {
  if constexpr (sizeof(typename V::element) == 4) {
    return V::broadcast(for_float);
  } else {
    return V::broadcast(for_double);
  }
}

/// NaN becomes `high`.
template <class V>
SAMEBITS_HD V clamped(V x, V low, V high) {
  return larger(smaller(x, high), low);
}

/// Adding this rounds to an integer, and leaves it in the lowest bits.
inline constexpr double to_integer = 0x1.8p52;

}  // namespace samebits::detail::inline SAMEBITS_BUILD
