// The micro-kernel: one register tile of C, over one block of k.
//
// A is read where it lies, an element at a time, so its rows need only a pointer each. The vectors run along
// the rows of B and C.
#pragma once

#include "samebits/arith/blocked.hpp"
#include "samebits/cpu/interface/product.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

/// Where a tile's operands are. In `start` and `c` the columns are adjacent, and whole vectors are there.
template <class T>
struct tile_place {
  const T* const* a_rows;
  const T* b;
  const T* start;
  index_t start_step;
  T* c;
  index_t c_step;
};

template <class V, int Rows, int Vectors>
struct register_tile {
  using T = typename V::element;

  static void compute(const block_product<T>& block, const tile_place<T>& place) {
    V sums[Rows][Vectors];
    accumulate(block, place, sums);
    join(block, place, sums);
    if (block.last) each([&](int i, int v) SAMEBITS_INLINE_LAMBDA { sums[i][v] = finish(sums[i][v]); });
    T* const c = place.c;
    const index_t c_step = place.c_step;
    each([&](int i, int v) SAMEBITS_INLINE_LAMBDA { sums[i][v].store(c + i * c_step + column(v)); });
  }

 private:
  SAMEBITS_INLINE static constexpr index_t column(int v) { return index_t{v} * V::width; }

  template <class Visit>
  SAMEBITS_INLINE static void each(Visit visit) {
    SAMEBITS_UNROLL
    for (int i = 0; i < Rows; ++i) {
      SAMEBITS_UNROLL
      for (int v = 0; v < Vectors; ++v) visit(i, v);
    }
  }

  SAMEBITS_INLINE static void accumulate(const block_product<T>& block, const tile_place<T>& place,
                                         V (&sums)[Rows][Vectors]) {
    const T* a[Rows];
    each([&](int i, int v) SAMEBITS_INLINE_LAMBDA {
      a[i] = place.a_rows[i];
      sums[i][v] = V::zero();
      if (column(v) % panel_width<T> == 0) __builtin_prefetch(place.c + i * place.c_step + column(v), 1);
    });
    const index_t a_step = block.a.col_step;
    const index_t b_step = block.b.row_step;
    const index_t panel_step = block.b.panel_step;
    index_t a_offset = 0;
    index_t b_offset = 0;
    for (index_t left = block.depth; left > 0; --left, a_offset += a_step, b_offset += b_step) {
      V b[Vectors];
      SAMEBITS_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        b[v] = V::load(place.b + b_offset + column(v) / panel_width<T> * panel_step + column(v) % panel_width<T>);
      }
      SAMEBITS_UNROLL
      for (int i = 0; i < Rows; ++i) {
        const V element = V::load_broadcast(a[i] + a_offset);
        SAMEBITS_UNROLL
        for (int v = 0; v < Vectors; ++v) sums[i][v] = blocked_order::step(sums[i][v], element, b[v]);
      }
    }
  }

  SAMEBITS_INLINE static void join(const block_product<T>& block, const tile_place<T>& place,
                                   V (&sums)[Rows][Vectors]) {
    const V alpha = V::load_broadcast(&block.alpha);
    if (place.start == nullptr) {
      each([&](int i, int v)
               SAMEBITS_INLINE_LAMBDA { sums[i][v] = blocked_order::join(V::zero(), alpha, sums[i][v]); });
      return;
    }
    const V beta = V::load_broadcast(&block.beta);
    each([&](int i, int v) SAMEBITS_INLINE_LAMBDA {
      const V start = blocked_order::start(beta, V::load(place.start + i * place.start_step + column(v)));
      sums[i][v] = blocked_order::join(start, alpha, sums[i][v]);
    });
  }
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD
