// Operations that also give their rounding error, exactly.
#pragma once

#include "samebits/detail/lanes/signs.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

/// The real number high + low.
template <class V>
struct two_parts {
  V high;
  V low;
};

template <class V>
struct interval {
  V low;
  V high;
};

/// Needs |a| >= |b|, or a = 0.
template <class V>
SAMEBITS_HD two_parts<V> ordered_two_sum(V a, V b) {
  const V sum = a + b;
  return {sum, b - (sum - a)};
}

/// Next to overflow, `low` may be infinite or NaN although the sum is finite.
template <class V>
SAMEBITS_HD two_parts<V> two_sum(V a, V b) {
  // Not const, or GCC keeps an array of lanes in memory.
  V sum = a + b;
  V from_b = sum - a;
  return {sum, (a - (sum - from_b)) + (b - from_b)};
}

/// Slower than two_sum, and right whenever the sum is finite.
template <class V>
SAMEBITS_HD two_parts<V> careful_two_sum(V a, V b) {
  const auto swap = less(magnitude(a), magnitude(b));
  return ordered_two_sum(V::select(swap, b, a), V::select(swap, a, b));
}

/// Exact unless the product overflows or its error underflows.
template <class V>
SAMEBITS_HD two_parts<V> two_product(V a, V b) {
  const V product = a * b;
  return {product, fused(a, b, negated(product))};
}

/// a * b + c, for |a * b| <= |c| / 2. The low part is rounded.
template <class V>
SAMEBITS_HD two_parts<V> fused_in_two_parts(V a, V b, V c) {
  const V high = fused(a, b, c);
  return {high, fused(a, b, c - high)};
}

/// 1.5 * 2^(unit + 52). While a sum stays within a third of this, adding to it rounds to a multiple of 2^unit.
SAMEBITS_HD double anchor_for_unit(int unit) {
  return from_bits<double>(to_bits(power_of_two<double>(unit + 52)) | std::uint64_t{1} << 51);
}

/// The multiple of the anchor's unit that is nearest to x, and the rest.
template <class D>
SAMEBITS_HD two_parts<D> split_at(D anchor, D x) {
  D high = (anchor + x) - anchor;
  return {high, x - high};
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD
