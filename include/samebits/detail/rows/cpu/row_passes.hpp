// The passes over one row that the row operations, attention and the losses are made of.
#pragma once

#include "samebits/detail/elementwise/cpu/function_loop.hpp"
#include "samebits/detail/lanes/cpu/across_lanes.hpp"
#include "samebits/detail/rows/formula/row_formulas.hpp"
#include "samebits/detail/sums/cpu/ordered_loops.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

/// The first `count` lanes from memory, and the others from `filler`.
template <class V>
SAMEBITS_INLINE V load_first_or(const typename V::element* from, index_t count, V filler) {
  static constexpr typename V::element ones[16] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
  return V::select(less(V::zero(), V::load_first(ones, count)), V::load_first(from, count), filler);
}

template <class T, class Target>
struct row_passes {
  using V = lanes_of<Target, T>;
  using one = one_lane<T>;

  template <class... In>
  SAMEBITS_INLINE static one total(index_t count, In... in) {
    return {sum_order<pairwise_t>::result(ordered_loops<T, pairwise_t, Target>::root_of(count, in...)).first()};
  }

  /// Passes over NaNs. Minus infinity if there is nothing else.
  static V largest_of(const T* x, index_t count) {
    const V lowest = V::broadcast_bits(format<T>::infinity | format<T>::sign);
    V best[4] = {lowest, lowest, lowest, lowest};
    index_t i = 0;
    for (; i + 4 * V::width <= count; i += 4 * V::width) {
      SAMEBITS_UNROLL
      for (index_t v = 0; v < 4; ++v) best[v] = larger(V::load(x + i + v * V::width), best[v]);
    }
    for (; i < count; i += V::width)
      best[0] = larger(load_first_or(x + i, least(count - i, V::width), lowest), best[0]);
    const V all = larger(larger(best[0], best[1]), larger(best[2], best[3]));
    return V::broadcast(across_lanes(all, [](V a, V b) SAMEBITS_INLINE_LAMBDA { return larger(a, b); }));
  }

  /// weights = exp(x - shift).
  static void shifted_exponentials(const T* x, T* weights, index_t count, T shift) {
    using W = function_lanes<V>;
    elementwise_long<W>(
        count, weights,
        [shift](W v) SAMEBITS_INLINE_LAMBDA {
          return apply_on_lanes<exp_function, V>(row_formulas::shifted(v, W::broadcast(shift)));
        },
        x);
  }

  /// Returns their sum too.
  static one exponentiate(const T* x, T* weights, index_t count, T shift) {
    shifted_exponentials(x, weights, count, shift);
    return total(count, static_cast<const T*>(weights));
  }

  static V logarithm(one value) {
    apply_function_to<log_function, V>(&value.value, &value.value, 1);
    return V::broadcast(value.value);
  }

  /// The first index that `test`, a function of lanes that gives a mask, holds for. `count` if there is none.
  template <class Test>
  SAMEBITS_INLINE static index_t find_first(const T* x, index_t count, Test test) {
    index_t i = 0;
    while (i + V::width <= count && !V::any(test(V::load(x + i)))) i += V::width;
    while (i < count && !V::any(test(V::load_broadcast(x + i)))) ++i;
    return i;
  }

  /// Out of line, for kernels that have many.
  __attribute__((noinline)) static one sum(const T* x, index_t count) { return total(count, x); }
  __attribute__((noinline)) static one dot(const T* x, const T* y, index_t count) { return total(count, x, y); }
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD
