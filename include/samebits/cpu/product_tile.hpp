// The micro-kernel: register tiles of C, over one block of k.
//
// A is read where it lies, an element at a time, so its rows need only a pointer each. The vectors run along
// the rows of B and C.
#pragma once

#include "samebits/arith/blocked.hpp"
#include "samebits/cpu/addresses.hpp"
#include "samebits/cpu/interface/product.hpp"
#include "samebits/cpu/tuning.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

/// A rectangle of a block that tiles of one shape cover.
struct tile_region {
  index_t first_row;
  index_t strips;
  index_t first_col;
  index_t tiles;
  /// The columns in each tile's last vector. Only a `Masked` tile takes fewer than all.
  index_t last_lanes;
};

template <class V, int Rows, int Vectors, bool Masked>
class register_tile {
  using T = typename V::element;

 public:
  /// A strip of rows of A meets every tile of B in turn: B streams from the L2 cache, and C is visited in order. In
  /// `start` and `c` the columns must be adjacent.
  static void cover(const block_product<T>& block, const tile_region& region) {
    for (index_t strip = 0, i = region.first_row; strip < region.strips; ++strip, i += Rows) {
      const T* a[Rows];
      SAMEBITS_UNROLL
      for (int r = 0; r < Rows; ++r) a[r] = block.row_of_a(i + r);
      for (index_t tile = 0, j = region.first_col; tile < region.tiles; ++tile, j += column(Vectors)) {
        T* const c = block.c.data + i * block.c.row_step + j;
        const T* const b = block.b.data + (j >> panel_shift) * block.b.panel_step + (j & (panel_width<T> - 1));
        V sums[Rows][Vectors];
        each([&](int r, int v) SAMEBITS_INLINE_LAMBDA { sums[r][v] = V::zero(); });
        if (block.far) {
          fetch_c(block, c);
          const T* next[2] = {};
          fetch_a(block, i + Rows, tile, next);
          accumulate<true>(block, a, next, b, region.last_lanes, sums);
        } else {
          accumulate<false>(block, a, nullptr, b, region.last_lanes, sums);
        }
        join(block, i, j, c, Masked ? region.last_lanes : V::width, sums);
      }
    }
  }

 private:
  static constexpr bool fetches_a_in_loop = Rows == 6 && V::width == panel_width<T>;
  static constexpr int panel_shift = sizeof(T) == 4 ? 4 : 3;

  SAMEBITS_INLINE static constexpr index_t column(int v) { return index_t{v} * V::width; }
  SAMEBITS_INLINE static constexpr bool starts_line(int v) { return column(v) % panel_width<T> == 0; }

  SAMEBITS_INLINE static V load(const T* from, int v, index_t last_lanes) {
    return Masked && v + 1 == Vectors ? V::load_first(from, last_lanes) : V::load(from);
  }

  template <class Visit>
  SAMEBITS_INLINE static void each(Visit visit) {
    SAMEBITS_UNROLL
    for (int r = 0; r < Rows; ++r) {
      SAMEBITS_UNROLL
      for (int v = 0; v < Vectors; ++v) visit(r, v);
    }
  }

  SAMEBITS_INLINE static void fetch_c(const block_product<T>& block, const T* c) {
    for (int r = 0; r < Rows; ++r, c += block.c.row_step) {
      SAMEBITS_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        if (starts_line(v)) prefetch_past(c, column(v) * size_of<T>);
      }
    }
  }

  /// The tiles of a strip share out the rows from `first` on. A wide tile has loads to spare, and fetches two rows as
  /// it goes. Narrow ones are many, and each fetches a quarter of a row beforehand.
  SAMEBITS_INLINE static void fetch_a(const block_product<T>& block, index_t first, index_t tile, const T* (&next)[2]) {
    if constexpr (fetches_a_in_loop) {
      for (index_t n = 0; n < 2; ++n) next[n] = block.row_of_a(least(first + 2 * tile + n, block.rows - 1));
    } else if (first + tile / 4 < block.rows) {
      constexpr index_t quarter = blocked_order::depth * size_of<T> / 4;
      const T* const row = block.row_of_a(first + tile / 4);
      for (index_t line = 0; line < quarter; line += line_bytes) prefetch_past<false>(row, tile % 4 * quarter + line);
    }
  }

  template <bool Prefetch>
  SAMEBITS_INLINE static void accumulate(const block_product<T>& block, const T* const (&a)[Rows], const T* const* next,
                                         const T* b_row, index_t last_lanes, V (&sums)[Rows][Vectors]) {
    const index_t a_step = block.a.col_step;
    const index_t b_step = block.b.row_step;
    const index_t panel_step = block.b.panel_step;
    index_t a_offset = 0;
    for (index_t left = block.depth; left > 0; --left, a_offset += a_step, b_row = hidden_sum(b_row, b_step)) {
      if constexpr (Prefetch && fetches_a_in_loop) {
        __builtin_prefetch(next[0] + a_offset, 0, 2);
        __builtin_prefetch(next[1] + a_offset, 0, 2);
      }
      V b[Vectors];
      SAMEBITS_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        const T* const from = b_row + column(v) / panel_width<T> * panel_step + column(v) % panel_width<T>;
        if (Rows > 1 && Prefetch && starts_line(v)) prefetch_past(from, tuning::b_ahead_bytes);
        b[v] = load(from, v, last_lanes);
      }
      SAMEBITS_UNROLL
      for (int r = 0; r < Rows; ++r) {
        const V element = V::load_broadcast(a[r] + a_offset);
        SAMEBITS_UNROLL
        for (int v = 0; v < Vectors; ++v) sums[r][v] = blocked_order::step(sums[r][v], element, b[v]);
      }
    }
  }

  SAMEBITS_INLINE static void join(const block_product<T>& block, index_t i, index_t j, T* c, index_t lanes,
                                   const V (&sums)[Rows][Vectors]) {
    const V alpha = V::load_broadcast(&block.alpha);
    if (block.start.data == nullptr) {
      return store(c, block.c.row_step, lanes, [&](int r, int v) SAMEBITS_INLINE_LAMBDA {
        return blocked_order::join(V::zero(), alpha, sums[r][v]);
      });
    }
    const V beta = V::load_broadcast(&block.beta);
    const index_t start_step = block.start.row_step;
    const T* start = block.start.data + i * start_step + j;
    store(c, block.c.row_step, lanes, [&](int r, int v) SAMEBITS_INLINE_LAMBDA {
      if (r > 0 && v == 0) start = hidden_sum(start, start_step);
      return blocked_order::join(blocked_order::start(beta, load(start + column(v), v, lanes)), alpha, sums[r][v]);
    });
  }

  /// Takes the values in order, row by row.
  template <class Value>
  SAMEBITS_INLINE static void store(T* c, index_t c_step, index_t lanes, Value value) {
    each([&](int r, int v) SAMEBITS_INLINE_LAMBDA {
      if (r > 0 && v == 0) c = hidden_sum(c, c_step);
      const V result = finish(value(r, v));
      // A masked store is not forwarded to the next load, so a full one does without.
      const bool whole = v + 1 < Vectors || __builtin_expect(lanes == V::width, 1);
      whole ? result.store(c + column(v)) : result.store_first(c + column(v), lanes);
    });
  }
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD
