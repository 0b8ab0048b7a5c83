// A way to e^x and 2^x that stays in float lanes, for registers that can look up a table of 8 or 32 floats in one
// instruction. The slow tests compare both with the reference on every float.
#pragma once

#include "samebits/detail/elementwise/formula/functions/exp.hpp"
#include "samebits/detail/elementwise/formula/functions/exp2.hpp"
#include "samebits/detail/lanes/cpu/array_loops.hpp"
#include "samebits/detail/lanes/cpu/float_tables.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

/// The power is 2^exponent * (1 + linear - others), where the exponent is a multiple of 1 / table_length.
template <class V>
struct reduced_in_floats {
  /// The exponent plus a shifter, whose low bits count those steps.
  V shifted;
  V exponent;
  V linear;
  /// With the opposite sign, which saves a negation.
  V others;
};

template <class V>
SAMEBITS_INLINE V float_constant(double value) {
  return V::broadcast(static_cast<float>(value));
}

template <class V>
inline constexpr double float_shifter = 0x1.8p23 / table_length<V>;
inline constexpr double float_ln2_rest =
    log_constants::ln2 - static_cast<double>(static_cast<float>(log_constants::ln2));
/// Keeps the products of small arguments from being subnormal, which is slow.
inline constexpr double float_offset = 0x1p-45;

/// The terms of the third and fourth power in -e^(base * r), over r^3. A short table needs the fifth too.
template <class V>
SAMEBITS_INLINE V last_terms(V r, double base) {
  const double third = -base * base * base / 6;
  V fourth = float_constant<V>(third * base / 4);
  if constexpr (table_length<V> == 8) fourth = fused_over(float_constant<V>(third * base * base / 20), r, fourth);
  return fused_over(fourth, r, float_constant<V>(third));
}

template <class V>
SAMEBITS_INLINE reduced_in_floats<V> reduce_in_floats(exp2_function /*function*/, V x) {
  constexpr double ln2 = log_constants::ln2;
  constexpr double square = ln2 * ln2 / 2;
  constexpr auto constant = float_constant<V>;
  const V shifted = x + constant(float_shifter<V>);
  const V exponent = shifted - constant(float_shifter<V>);
  const V r = (x + constant(float_offset)) - exponent;
  const V linear = r * constant(ln2);
  const V slope = fused_over(fused_over(last_terms(r, ln2), r, constant(-square)), r, constant(-float_ln2_rest));
  return {shifted, exponent, linear, fused(slope, r, fused(r, constant(-ln2), linear))};
}

/// The linear term is exact, since ln 2 as a float has 21 bits.
template <class V>
SAMEBITS_INLINE reduced_in_floats<V> reduce_in_floats(exp_function /*function*/, V x) {
  constexpr auto constant = float_constant<V>;
  const V shifted = fused_over(x, constant(exp_constants::log2_e), constant(float_shifter<V>));
  const V exponent = shifted - constant(float_shifter<V>);
  const V linear = fused(exponent, constant(-log_constants::ln2), x);
  const V excess = fused_over(exponent, constant(float_ln2_rest), constant(float_offset));
  const V r = linear - excess;
  const V rest = fused_over(last_terms(r, 1), r, constant(-0.5));
  return {shifted, exponent, linear, fused(r * r, rest, excess)};
}

/// The ends of an interval that holds the power without its whole exponent. If they are equal, that is its rounding.
///
/// The table's bound covers the roundings of the small terms and the end of the series.
template <class V>
SAMEBITS_INLINE interval<V> ends_in_floats(const reduced_in_floats<V>& power) {
  using table = exp_constants::float_table<table_length<V>>;
  const V high = looked_up(table::values, power.shifted);
  const V excess = looked_up(table::values + table_length<V>, power.shifted);
  const two_parts<V> sum = fused_in_two_parts(high, power.linear, high);
  const V least_excess = fused(high, power.others, fused(excess, power.linear, excess - sum.low));
  return {sum.high - (least_excess + float_constant<V>(2 * table::bound)), sum.high - least_excess};
}

/// About one pair of vectors in 60 has a lane that the floats cannot decide, or with the short table one in 10.
template <class Function, class V>
SAMEBITS_INLINE lane_array<V, 2> power_in_floats(const lane_array<V, 2>& x) {
  using W = lane_array<V, 2>;
  const V limit = V::broadcast(-Function::usual_floats.low - 1);
  const auto is_usual = [&]() SAMEBITS_INLINE_LAMBDA { return less(magnitude(x), W{limit, limit}); };
  const bool has_unusual = any_beyond(x.part[0], x.part[1], limit);
  W argument = x;
  bool is_decided = true;
  if (__builtin_expect(has_unusual, 0)) {
    // From here on the result is 0 or infinite, as for the masked scores of a softmax.
    const W saturated = W::broadcast(-Function::tiny_floats.low);
    is_decided = !W::any(less(W::select(is_usual(), saturated, magnitude(x)), saturated));
    argument = W::select(is_usual(), x, W::zero());
  }
  if (__builtin_expect(is_decided, 1)) {
    const auto first = reduce_in_floats(Function(), argument.part[0]);
    const auto second = reduce_in_floats(Function(), argument.part[1]);
    const interval<V> ends[] = {ends_in_floats(first), ends_in_floats(second)};
    if (__builtin_expect(!any_of_either<V>(unequal(ends[0].low, ends[0].high), unequal(ends[1].low, ends[1].high)),
                         1)) {
      const W power = {scaled_by_floor(ends[0].high, first.exponent, first.shifted),
                       scaled_by_floor(ends[1].high, second.exponent, second.shifted)};
      if (__builtin_expect(!has_unusual, 1)) return power;
      return W::select(is_usual(), power, canonical(larger(W::zero(), x * W::broadcast_bits(format<float>::infinity))));
    }
  }
  return Function::apply(x);
}

/// `Function::apply` on function_lanes, in the fastest way that they have.
template <class Function, class V>
SAMEBITS_INLINE function_lanes<V> apply_on_lanes(const function_lanes<V>& x) {
  if constexpr (looks_up_floats<V> &&
                (std::is_same_v<Function, exp_function> || std::is_same_v<Function, exp2_function>)) {
    return power_in_floats<Function>(x);
  } else {
    return Function::apply(x);
  }
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD
