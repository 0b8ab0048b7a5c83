// Many sums side by side: the vectors run across the sums.
#pragma once

#include "samebits/cpu/interface/sums.hpp"
#include "samebits/cpu/partial_sums.hpp"
#include "samebits/cpu/targets.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

template <class T, class Method, class Target>
struct implementation<column_sum_kernels<T, Method>, Target> {
  using V = lanes_of<Target, T>;
  using order = sum_order<Method>;
  static constexpr int parts = order::parts;
  using partial = partial_sum<V, parts>;

  SAMEBITS_INLINE static partial load(partial_row<T> sums, index_t j) {
    return load_partial<V, parts>(sums.data + j, sums.part_step);
  }

  template <bool Careful>
  SAMEBITS_INLINE static partial add_down(partial sum, const T* x, index_t row_step, index_t rows, index_t count,
                                          index_t ahead) {
    for (index_t i = 0; i < rows; ++i) {
      prefetch_past(x + i * row_step, ahead * size_of<T>);
      sum = order::template add<Careful>(
          sum, count == V::width ? V::load(x + i * row_step) : V::load_first(x + i * row_step, count));
    }
    return sum;
  }

  static void add_rows(partial_row<T> sums, bool fresh, const T* x, index_t row_step, index_t rows, index_t cols,
                       index_t ahead) {
    const auto add = [&](index_t j, index_t count) SAMEBITS_INLINE_LAMBDA {
      const partial before = fresh ? zero_partial<V, parts>() : load(sums, j);
      partial after = add_down<false>(before, x + j, row_step, rows, count, ahead);
      if constexpr (order::may_spoil) {
        if (order::is_spoiled(after)) after = add_down<true>(before, x + j, row_step, rows, count, 0);
      }
      store_partial(after, sums.data + j, sums.part_step);
    };
    index_t j = 0;
    for (; j + V::width <= cols; j += V::width) add(j, V::width);
    if (j < cols) add(j, cols - j);
  }

  static void join(partial_row<T> to, partial_row<T> left, partial_row<T> right, index_t cols) {
    for (index_t j = 0; j < cols; j += V::width)
      store_partial(order::join(load(left, j), load(right, j)), to.data + j, to.part_step);
  }

  static void results(partial_row<T> sums, T* out, index_t cols) {
    for (index_t j = 0; j < cols; j += V::width)
      order::result(load(sums, j)).store_first(out + j, least(cols - j, V::width));
  }

  static constexpr column_sum_kernels<T, Method> table = {add_rows, join, results};
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD
