// The range of exponents in an array, which decides how it can be summed without error.
#pragma once

#include "samebits/arith/lane_array.hpp"
#include "samebits/arith/one_lane.hpp"
#include "samebits/arith/signs.hpp"
#include "samebits/cpu/interface/exact_product.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

/// `combine` over all lanes, in an order that depends on the width. Only for what is exact in any order.
template <class V, class Combine, int Distance = V::width / 2>
SAMEBITS_INLINE typename V::element across_lanes(V v, Combine combine) {
  if constexpr (Distance == 0) {
    return v.first();
  } else {
    return across_lanes<V, Combine, Distance / 2>(combine(v, v.template swapped<Distance>()), combine);
  }
}

template <class V>
SAMEBITS_INLINE typename V::element sum_of_lanes(V v) {
  return across_lanes(v, [](V a, V b) SAMEBITS_INLINE_LAMBDA { return a + b; });
}

/// Calls `visit(index, load)` for each vector of `count` elements, where `load(array)` reads it, filled up with zeros.
template <class V, class Visit>
SAMEBITS_INLINE void for_each_vector(index_t count, Visit visit) {
  index_t i = 0;
  for (; i + V::width <= count; i += V::width)
    visit(i, [&](const typename V::element* array) SAMEBITS_INLINE_LAMBDA { return V::load(array + i); });
  if (i < count)
    visit(i,
          [&](const typename V::element* array) SAMEBITS_INLINE_LAMBDA { return V::load_first(array + i, count - i); });
}

/// Takes no note of NaNs.
template <class V>
class range_finder {
 public:
  using T = typename V::element;

  SAMEBITS_INLINE void see(V x) {
    const V size = magnitude(x);
    largest_ = larger(size, largest_);
    // One step down turns 0 into a NaN, which `smaller` passes over.
    below_smallest_ = smaller(add_bits(size, V::broadcast_bits(~bits_of<T>{0})), below_smallest_);
  }

  SAMEBITS_INLINE bit_range range() const {
    const T largest = across_lanes(largest_, [](V a, V b) SAMEBITS_INLINE_LAMBDA { return larger(a, b); });
    const T below_smallest =
        across_lanes(below_smallest_, [](V a, V b) SAMEBITS_INLINE_LAMBDA { return smaller(a, b); });
    if (is_zero(largest)) return {0, 0, false};
    return {
        static_cast<int>(greatest(exponent_above(below_smallest) - format<T>::precision, format<T>::least_exponent)),
        exponent_above(largest), !is_finite_value(largest)};
  }

 private:
  V largest_ = V::zero();
  V below_smallest_ = V::broadcast_bits(format<T>::infinity);
};

/// Double lanes, as many as `V` has.
template <class V>
SAMEBITS_INLINE auto as_doubles(V v) {
  if constexpr (sizeof(typename V::element) == 4) {
    return widen(v);
  } else {
    return v;
  }
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD
