// C = A * B for one block whose rows are adjacent and near at hand. Such a product would notice each choice that the
// general tiles make, and each step of their ending.
#pragma once

#include "samebits/detail/dispatch/targets.hpp"
#include "samebits/detail/lanes/cpu/addresses.hpp"
#include "samebits/detail/products/cpu/edge_tile.hpp"
#include "samebits/detail/products/cpu/interface.hpp"
#include "samebits/detail/products/formula/blocked_order.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

template <class T, class Target>
class near_tiles {
  using V = lanes_of<Target, T>;
  static constexpr int most_vectors = Target::tiles.vectors[5] == 4 ? 4 : 2;

 public:
  static void multiply(const near_product<T>& p) {
    if constexpr (Target::tiles.masked) {
      if (p.cols < V::width) return cover<1, true>(p, 0, 0);
    }
    index_t cols = p.cols;
    if constexpr (has_edge_tile<V>) cols -= edge_tile<V>::columns_of(p);
    for (index_t j = 0; j < cols;) {
      const index_t left = divide_up(cols - j, V::width);
      // A last tile of one vector would wait on its loads.
      const index_t vectors = most_vectors == 4 && left == 5 ? 3 : least(left, most_vectors);
      // A ragged last vector takes some columns again, since masks are slow across cache lines.
      const index_t last = least((vectors - 1) * V::width, cols - j - V::width);
      if (vectors == 1) cover<1>(p, j, last);
      if (vectors == 2) cover<2>(p, j, last);
      if constexpr (most_vectors == 4) {
        if (vectors == 3) cover<3>(p, j, last);
        if (vectors == 4) cover<4>(p, j, last);
      }
      j += vectors * V::width;
    }
    if constexpr (has_edge_tile<V>) {
      if (cols < p.cols) edge_tile<V>::cover(p);
    }
  }

 private:
  /// The last vector is `last` columns after column `j`.
  template <int Vectors, bool Masked = false>
  SAMEBITS_INLINE static void cover(const near_product<T>& p, index_t j, index_t last) {
    constexpr int tall = Vectors > most_vectors / 2 ? 6 : 8;
    // Tiles of four rows take what is left, and the last of them repeats a row if need be.
    index_t i = 0;
    for (; p.rows - i >= tall && (tall == 8 || (p.rows - i != 7 && p.rows - i != 8)); i += tall)
      tile<tall, Vectors, Masked>(p, i, j, last);
    for (; i < p.rows; i += 4) tile<4, Vectors, Masked>(p, i, j, last);
  }

  /// A call for each, or the compiler keeps the ending's constants in the registers that the sums need.
  template <int Rows, int Vectors, bool Masked>
  __attribute__((noinline)) static void tile(const near_product<T>& p, index_t i, index_t j, index_t last) {
    const auto step_after = [&](int r, index_t step)
                                SAMEBITS_INLINE_LAMBDA { return Rows > 4 || i + r + 1 < p.rows ? step : 0; };
    const auto column = [&](int v) SAMEBITS_INLINE_LAMBDA { return v + 1 < Vectors ? index_t{v} * V::width : last; };
    const T* a[Rows] = {p.a + i * p.a_step};
    V sums[Rows][Vectors];
    SAMEBITS_UNROLL
    for (int r = 0; r < Rows; ++r) {
      if (r > 0) a[r] = hidden_sum(a[r - 1], step_after(r - 1, p.a_step));
      SAMEBITS_UNROLL
      for (int v = 0; v < Vectors; ++v) sums[r][v] = V::zero();
    }
    const T* b = p.b + j;
    const index_t b_step = p.b_step;
    index_t k = 0;
    do {
      V columns[Vectors];
      SAMEBITS_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        const T* const from = b + k * b_step + column(v);
        columns[v] = Masked ? V::load_first(from, p.cols) : V::load(from);
      }
      SAMEBITS_UNROLL
      for (int r = 0; r < Rows; ++r) {
        const V element = V::load_broadcast(a[r] + k);
        SAMEBITS_UNROLL
        for (int v = 0; v < Vectors; ++v) sums[r][v] = blocked_order::step(sums[r][v], element, columns[v]);
      }
    } while (++k < p.depth);
    const index_t c_step = p.c_step;
    T* c = p.c + i * c_step + j;
    SAMEBITS_UNROLL
    for (int r = 0; r < Rows; ++r) {
      if (r > 0) c = hidden_sum(c, step_after(r - 1, c_step));
      SAMEBITS_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        // Joining the one block to +0 changes only what `finish` does.
        const V result = finish(sums[r][v]);
        T* const to = c + column(v);
        Masked ? result.store_first(to, p.cols) : result.store(to);
      }
    }
  }
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD
