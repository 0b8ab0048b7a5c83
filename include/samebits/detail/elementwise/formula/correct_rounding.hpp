// Rounding a function's estimate, noticing when that could be wrong, and then doing better.
//
// A function has four ways to its value, which are tried in turn:
//
//   for_float(x)    in double lanes, within a relative 2^-float_bits. For floats alone
//   for_double(x)   in two doubles, with a bound on the error
//   series(x)       for x in `series_range`, where short arguments give near ties: see short_series.hpp. It is for
//                   doubles, and for floats too if `has_float_series`. Floats then try it before for_double. A function
//                   whose series has irrational coefficients needs none
//   accurate(x)     in 320 bits, within a relative 2^-260: the magnitude, as round_to_bits takes it
//
// Where both ends of an estimate's interval round alike, so does the real value. Their arguments are finite, since a
// function also has:
//
//   clamp(x)        an argument whose result is that of x, or can be patched to it
//   patch(x, y)     the result of x, from that of clamp(x)
//   usual_floats    the floats that need neither, and whose results are not subnormal
//   tiny_floats     strictly between these ends lie the other floats whose results are subnormal
//
// A `for_float` with a second parameter is told whether any lane may be unusual.
#pragma once

#include <type_traits>

#include "samebits/detail/elementwise/formula/short_series.hpp"
#include "samebits/detail/elementwise/formula/two_part_arithmetic.hpp"
#include "samebits/detail/elementwise/formula/wide_float.hpp"
#include "samebits/detail/lanes/error_free.hpp"
#include "samebits/detail/lanes/lane_array.hpp"
#include "samebits/detail/lanes/one_lane.hpp"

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

/// For a value that is positive where the factor is below 1.
template <class D>
SAMEBITS_HD interval<D> subnormal_ends(estimate<D> e) {
  // Adding the least normal number to a smaller one rounds it at the place where a subnormal ends.
  const D least_normal = D::select(less(e.factor, D::broadcast(1)), D::broadcast(0x1p-1022 / small_factor), D::zero());
  const auto is_subnormal = less(magnitude(e.value.high + e.value.low), least_normal);
  const D anchor = D::select(is_subnormal, least_normal, D::zero());
  const two_parts<D> sum = ordered_two_sum(anchor, e.value.high);
  const D low = sum.low + e.value.low;
  const D error = multiply_add(anchor, D::broadcast(0x1p-100), e.error);
  // It is taken off again as an integer, since arithmetic that gives a subnormal is slow.
  const D off = D::select(is_subnormal, D::broadcast_bits(0 - (format<double>::fraction + 1)), D::zero());
  return {add_bits((sum.high + (low - error)) * e.factor, off), add_bits((sum.high + (low + error)) * e.factor, off)};
}

/// `Scaled` is whether the factor may be other than 1.
template <bool Scaled, class D>
SAMEBITS_HD interval<D> rounded_ends(estimate<D> e) {
  const interval<D> ends = {e.value.high + (e.value.low - e.error), e.value.high + (e.value.low + e.error)};
  if constexpr (Scaled) {
    if (__builtin_expect(D::any(less(magnitude(e.value.high), D::broadcast(0x1p-1021 / small_factor))), 0))
      return subnormal_ends(e);
    return {ends.low * e.factor, ends.high * e.factor};
  } else {
    return ends;
  }
}

template <int ErrorBits, class D>
SAMEBITS_HD auto narrowed_ends(D value) {
  constexpr double error = 1.0 / static_cast<double>(std::uint64_t{1} << ErrorBits);
  return interval<decltype(narrow(value))>{narrow(value * D::broadcast(1 - error)),
                                           narrow(value * D::broadcast(1 + error))};
}

/// Whether the 29 bits that narrowing drops are within the error of a tie, in any lane. For results that are normal.
template <int ErrorBits, class D>
SAMEBITS_HD bool any_near_tie(D value) {
  constexpr std::uint32_t ulps = 1U << (53 - ErrorBits);
  using V = decltype(narrow(value));
  // Both are normal as floats, and so can be constants in memory.
  const V shifted = add_bits(low_words(value), V::broadcast(from_bits<float>((1U << 28) + ulps)));
  return V::any(share_no_bit(shifted, V::broadcast(from_bits<float>((1U << 29) - 2 * ulps))));
}

template <class Function, class V, class... More>
SAMEBITS_HD interval<V> fast_ends(V x, More... more) {
  if constexpr (sizeof(typename V::element) == 4) {
    return narrowed_ends<Function::float_bits>(Function::for_float(widen(x), widen(more)...));
  } else {
    return rounded_ends<Function::is_scaled>(Function::for_double(x, more...));
  }
}

/// `nearby` is close to the result, and has its sign.
template <class Function, real T, class... Arguments>
SAMEBITS_HOST_DEVICE T slowly_rounded(T nearby, Arguments... x) {
  if constexpr (sizeof(T) == 4) {
    const interval<one_lane<float>> ends = narrowed_ends<50>(fast_ends<Function>(widen(one_lane<float>{x})...).low);
    if (to_bits(ends.low.value) == to_bits(ends.high.value)) return ends.low.value;
  }
  return from_bits<T>(round_to_bits<T>(Function::accurate(x...)) | (to_bits(nearby) & format<T>::sign));
}

/// Takes the ends where they agree, and settles the other lanes one by one. `result` may be any of the arrays.
template <class Function, class T, class... Arguments>
SAMEBITS_HOST_DEVICE __attribute__((noinline)) void round_each_lane(int count, const T* low, const T* high, T* result,
                                                                    const Arguments*... x) {
  for (int i = 0; i < count; ++i)
    result[i] = magnitude_bits(low[i]) == magnitude_bits(high[i]) ? low[i] : slowly_rounded<Function>(high[i], x[i]...);
}

template <class Function, class V, class T, class... Arguments>
SAMEBITS_HD void round_each_lane(interval<V> ends, T* result, const Arguments*... x) {
  T low[V::width];
  T high[V::width];
  ends.low.store(low);
  ends.high.store(high);
  round_each_lane<Function>(V::width, low, high, result, x...);
}

template <class V>
SAMEBITS_HD interval<V> select_ends(typename V::mask where, interval<V> yes, interval<V> no) {
  return {V::select(where, yes.low, no.low), V::select(where, yes.high, no.high)};
}

/// NaN becomes `high`.
template <class V>
SAMEBITS_HD V clamped(V x, V low, V high) {
  return larger(smaller(x, high), low);
}

/// The nearest argument that the function's series takes.
template <class Function, class V>
SAMEBITS_HD V series_argument(V x) {
  constexpr auto low = static_cast<typename V::element>(Function::series_range.low);
  constexpr auto high = static_cast<typename V::element>(Function::series_range.high);
  return clamped(x, V::broadcast(low), V::broadcast(high));
}

template <class Function, class T>
concept has_series_in = requires { Function::series_range; } && (sizeof(T) == 8 || Function::has_float_series);

template <class Function, class V>
SAMEBITS_HD void round_vector(typename V::element* x) {
  using T = typename V::element;
  const V argument = V::load(x);
  interval<V> ends = {argument, argument};
  bool needs_estimate = true;
  // Floats come here after their estimate has failed.
  if constexpr (sizeof(T) == 4 && has_series_in<Function, T>)
    needs_estimate = V::any(unequal(series_argument<Function>(argument), argument));
  if (needs_estimate) {
    ends = fast_ends<Function>(argument);
    if (__builtin_expect(!V::any(unequal(ends.low, ends.high)), 1)) return ends.low.store(x);
  }
  if constexpr (has_series_in<Function, T>) {
    const V inside = series_argument<Function>(argument);
    ends = select_ends(unequal(inside, argument), ends, rounded_ends(Function::series(inside)));
    if (!V::any(unequal(ends.low, ends.high))) return ends.low.store(x);
  }
  round_each_lane<Function>(ends, x, x);
}

/// In place, for clamped arguments in whole vectors. Out of line and through memory, so that callers keep their
/// registers.
template <class Function, class V>
SAMEBITS_HOST_DEVICE __attribute__((noinline)) void round_carefully(typename V::element* x, index_t count) {
  SAMEBITS_ROLLED
  for (index_t i = 0; i < count; i += V::width) round_vector<Function, V>(x + i);
}

template <class Function, class V>
SAMEBITS_HD V carefully_rounded(V x) {
  typename V::element lanes[V::width];
  x.store(lanes);
  round_carefully<Function, typename narrowest_of<V>::type>(lanes, V::width);
  return V::load(lanes);
}

template <class Function, class D>
concept minds_unusual = requires(D x) { Function::for_float(x, true); };

template <class Function, class D>
SAMEBITS_HD D float_estimate(D x, bool unusual) {
  if constexpr (minds_unusual<Function, D>) {
    return Function::for_float(x, unusual);
  } else {
    return Function::for_float(x);
  }
}

/// A function that derives from one of the last two is computed on magnitudes.
struct symmetric {};
struct even_function : symmetric {};
struct odd_function : symmetric {};

template <class Function, class V>
SAMEBITS_HD V folded(V x) {
  return std::is_base_of_v<symmetric, Function> ? magnitude(x) : x;
}

/// The result of x, from that of folded(x). A NaN's sign is not kept.
template <class Function, class V>
SAMEBITS_HD V unfolded(V x, V y) {
  return std::is_base_of_v<odd_function, Function> ? y ^ V::select(is_nan(y), V::zero(), sign_of(x)) : y;
}

/// The tests are branches, which keeps them out of the chain of dependent steps.
template <class Function, class V>
SAMEBITS_HD V rounded_floats(V given) {
  const V x = folded<Function>(given);
  [[maybe_unused]] const V sign = sign_of(given);
  constexpr interval<float> usual = Function::usual_floats;
  constexpr interval<float> tiny = Function::tiny_floats;
  const bool unusual = V::any(unequal(clamped(x, V::broadcast(usual.low), V::broadcast(usual.high)), x));
  V argument = x;
  bool may_be_subnormal = false;
  if (__builtin_expect(unusual, 0)) {
    argument = Function::clamp(x);
    if constexpr (tiny.low < tiny.high) {
      const V high = V::broadcast(tiny.high);
      may_be_subnormal = V::any(less(V::select(less(V::broadcast(tiny.low), argument), argument, high), high));
    }
  }
  auto estimate = float_estimate<Function>(widen(argument), unusual);
  V result = narrow(estimate);
  if (__builtin_expect(may_be_subnormal || any_near_tie<Function::float_bits>(estimate), 0))
    result = carefully_rounded<Function>(argument);
  // An odd function's patch of floats only puts in NaNs, so it may come after the sign.
  if constexpr (std::is_base_of_v<odd_function, Function>) result = result ^ sign;
  return __builtin_expect(unusual, 0) ? Function::patch(x, result) : result;
}

/// For doubles, what comes before round_carefully, and what comes after it.
template <class Function, class V>
SAMEBITS_HD V prepared(V x) {
  return Function::clamp(folded<Function>(x));
}

template <class Function, class V>
SAMEBITS_HD V completed(V x, V y) {
  return unfolded<Function>(x, Function::patch(folded<Function>(x), y));
}

template <class Function, class V>
SAMEBITS_HD V correctly_rounded(V x) {
  if constexpr (sizeof(typename V::element) == 8) {
    return completed<Function>(x, carefully_rounded<Function>(prepared<Function>(x)));
  } else {
    return rounded_floats<Function>(x);
  }
}

/// For a function that keeps NaN, and has no other special result.
struct keeps_nan {
  template <class V>
  SAMEBITS_HD static V patch(V x, V y) {
    return nan_where(x, y);
  }
};

/// For a function that rounds to x itself below 2^-Bits. Doubles that small skip the estimate, whose terms would
/// underflow. Floats need no such care in double lanes.
template <int Bits, class V>
SAMEBITS_HD V unless_tiny(V x, V if_tiny, V otherwise) {
  if constexpr (sizeof(typename V::element) == 4) {
    return otherwise;
  } else {
    constexpr double limit = 1.0 / static_cast<double>(std::uint64_t{1} << Bits);
    return V::select(less(magnitude(x), V::broadcast(limit)), if_tiny, otherwise);
  }
}

/// The nearest number that is positive and finite.
template <class V>
SAMEBITS_HD V positive_and_finite(V x) {
  return clamped(x, V::broadcast_bits(1), V::broadcast_bits(format_of<V>::infinity - 1));
}

/// Adding this rounds to an integer, and leaves it in the lowest bits.
inline constexpr double to_integer = 0x1.8p52;

}  // namespace samebits::detail::inline SAMEBITS_BUILD
