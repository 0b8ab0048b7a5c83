// Attention's steps between and after its two products.
#pragma once

#include "samebits/detail/attention/cpu/interface.hpp"
#include "samebits/detail/attention/formula/attention_formulas.hpp"
#include "samebits/detail/rows/cpu/row_passes.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

template <class T, class Target>
struct implementation<attention_kernels<T>, Target> {
  using V = lanes_of<Target, T>;
  using one = one_lane<T>;
  using passes = row_passes<T, Target>;

  static T default_scale(index_t head_width) {
    return attention_formulas::default_scale(statistics::count_of<one>(greatest(head_width, 1))).value;
  }

  static T weights(T* products, const T* bias, index_t count, T scale) {
    const V factor = V::broadcast(scale);
    const bool has_bias = bias != nullptr;
    elementwise<V>(
        count, products,
        [&](V product, V given)
            SAMEBITS_INLINE_LAMBDA { return attention_formulas::score(product, factor, has_bias ? given : V::zero()); },
        products, has_bias ? bias : products);
    return passes::exponentiate(products, products, count, passes::largest_of(products, count).first()).value;
  }

  static void outputs(T* weighted_sums, index_t count, T sum_of_weights) {
    const V sum = V::broadcast(sum_of_weights);
    elementwise<V>(
        count, weighted_sums, [&](V v) SAMEBITS_INLINE_LAMBDA { return attention_formulas::output(v, sum); },
        weighted_sums);
  }

  static bool all_finite(const T* x, index_t count) {
    return passes::find_first(x, count, [](V v) SAMEBITS_INLINE_LAMBDA { return is_nan(v * V::zero()); }) == count;
  }

  static key_range visible(const T* bias, index_t count) {
    const V hiding = V::broadcast_bits(format<T>::infinity | format<T>::sign);
    const auto next_seen = [&](index_t from) {
      return from + passes::find_first(bias + from, count - from,
                                       [&](V v) SAMEBITS_INLINE_LAMBDA { return unequal(v, hiding); });
    };
    // Minus infinity alone is below the lowest number.
    const V lowest = V::broadcast_bits((format<T>::infinity | format<T>::sign) - 1);
    const index_t begin = next_seen(0);
    const index_t gap = begin + passes::find_first(bias + begin, count - begin,
                                                   [&](V v) SAMEBITS_INLINE_LAMBDA { return less(v, lowest); });
    if (next_seen(gap) == count) return {begin, gap, false};
    while (is_minus_infinity(bias[count - 1])) --count;
    return {begin, count, true};
  }

  static constexpr attention_kernels<T> table = {default_scale, weights, outputs, all_finite, visible};
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD
