// The last 16 bytes of each row of a near product. They would leave a vector nearly empty, so one takes several rows.
#pragma once

#include "samebits/detail/lanes/cpu/addresses.hpp"
#include "samebits/detail/lanes/cpu/permutes.hpp"
#include "samebits/detail/products/cpu/interface.hpp"
#include "samebits/detail/products/formula/blocked_order.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

template <class V>
concept has_edge_tile = requires { typename V::reg; } && sizeof(V) >= 32;

template <has_edge_tile V>
class edge_tile {
  using T = typename V::element;
  static constexpr int cols = V::columns_at_once;
  static constexpr int rows_per_vector = V::width / cols;
  static constexpr int vectors = 5;
  static constexpr index_t rows = index_t{vectors} * rows_per_vector;

 public:
  /// The columns that it should take from the other tiles, which may be none.
  SAMEBITS_INLINE static index_t columns_of(const near_product<T>& p) {
    const index_t rest = p.cols % V::width;
    return rest <= cols && p.cols > V::width && p.rows >= rows && p.depth >= cols ? rest : 0;
  }

  /// The last tile takes some rows again.
  __attribute__((noinline)) static void cover(const near_product<T>& p) {
    for (index_t i = 0; i < p.rows; i += rows) tile(p, least(i, p.rows - rows));
  }

 private:
  SAMEBITS_INLINE static void tile(const near_product<T>& p, index_t i) {
    V sums[vectors];
    SAMEBITS_UNROLL
    for (V& sum : sums) sum = V::zero();
    const T* const a = p.a + i * p.a_step;
    const T* const b = p.b + p.cols - cols;
    index_t k = 0;
    for (; k + cols <= p.depth; k += cols) take_steps(p, a + k, b + k * p.b_step, 0, sums);
    if (k < p.depth) take_steps(p, a + p.depth - cols, b + (p.depth - cols) * p.b_step, k + cols - p.depth, sums);
    T* c = p.c + i * p.c_step + p.cols - cols;
    SAMEBITS_UNROLL
    for (const V& sum : sums) {
      T results[V::width];
      finish(sum).store(results);
      SAMEBITS_UNROLL
      for (int r = 0; r < rows_per_vector; ++r, c = hidden_sum(c, p.c_step))
        __builtin_memcpy(c, results + index_t{r} * cols, cols * sizeof(T));
    }
  }

  /// One load of each row of A serves `cols` values of k. The first `skipped` of them are done already.
  SAMEBITS_INLINE static void take_steps(const near_product<T>& p, const T* a, const T* b, index_t skipped,
                                         V (&sums)[vectors]) {
    const index_t a_step = p.a_step;
    V values[vectors];
    SAMEBITS_UNROLL
    for (V& each : values) {
      each = {V::ops::load_pieces([&](int r) SAMEBITS_INLINE_LAMBDA { return a + r * a_step; })};
      a = hidden_sum(a, rows_per_vector * a_step);
    }
    take_step<0>(values, b, p.b_step, skipped, sums);
  }

  template <int K>
  SAMEBITS_INLINE static void take_step(const V (&values)[vectors], const T* b, index_t b_step, index_t skipped,
                                        V (&sums)[vectors]) {
    if (K >= skipped) {
      const V columns = V::load_repeated(b + K * b_step);
      SAMEBITS_UNROLL
      for (int v = 0; v < vectors; ++v)
        sums[v] = blocked_order::step(sums[v], repeated_in_pieces<K>(values[v]), columns);
    }
    if constexpr (K + 1 < cols) take_step<K + 1>(values, b, b_step, skipped, sums);
  }
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD
