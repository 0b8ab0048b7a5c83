// The micro-kernel: register tiles of C, over one block of k.
//
// A is read where it lies, an element at a time, so its rows need only a pointer each. The vectors run along
// the rows of B and C.
#pragma once

#include <type_traits>

#include "samebits/detail/lanes/cpu/addresses.hpp"
#include "samebits/detail/lanes/stored_lanes.hpp"
#include "samebits/detail/products/cpu/interface.hpp"
#include "samebits/detail/products/formula/blocked_order.hpp"
#include "samebits/detail/runtime/tuning.hpp"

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

template <class V, int Rows, int Vectors, bool Masked, bool ComputeBound, class B>
class register_tile {
  using T = typename V::element;
  using block_type = block_product<T, T, B>;

 public:
  /// A strip of rows of A meets every tile of B in turn: B streams from the L2 cache, and C is visited in order. In
  /// `start` and `c` the columns must be adjacent.
  static void cover(const block_type& given, const tile_region& region) {
    cursor at = {&given, &region, 0, 0, {}, {}};
    for (; at.strip < at.region->strips; ++at.strip) {
      SAMEBITS_UNROLL
      for (int r = 0; r < Rows; ++r) at.a[r] = at.block->row_of_a(at.row() + r);
      for (at.tile = 0; at.tile < at.region->tiles; ++at.tile) {
        V sums[Rows][Vectors];
        each([&](int r, int v) SAMEBITS_INLINE_LAMBDA { sums[r][v] = V::zero(); });
        at.forget();
        sum(at, sums);
        at.forget();
        join(*at.block, at.row(), at.col(), at.c(), Masked ? at.region->last_lanes : V::width, sums);
      }
    }
  }

 private:
  static constexpr bool fetches_a_in_loop = Rows == 6 && V::width == panel_width<T>;

  /// The loops' state stays in memory. The compiler would keep it in the vector registers that the sums need.
  struct cursor {
    const block_type* block;
    const tile_region* region;
    index_t strip;
    index_t tile;
    const T* a[Rows];
    const T* next_a[2];

    SAMEBITS_INLINE void forget() { keep_in_memory(*this); }
    SAMEBITS_INLINE index_t row() const { return region->first_row + strip * Rows; }
    SAMEBITS_INLINE index_t col() const { return region->first_col + tile * column(Vectors); }
    SAMEBITS_INLINE T* c() const { return block->c.data + row() * block->c.row_step + col(); }
  };

  /// Where the next k is.
  struct operands {
    const T* const (&a)[Rows];
    index_t a_offset;
    const B* b;
  };

  SAMEBITS_INLINE static void sum(cursor& at, V (&sums)[Rows][Vectors]) {
    const block_type& block = *at.block;
    const index_t within = at.col() & (panel_width<T> - 1);
    operands next_k = {at.a, 0,
                       block.b.data + (at.col() >> __builtin_ctz(panel_width<T>)) * block.b.panel_step + within};
    if constexpr (!ComputeBound) {
      if (block.out_of_cache) return sum_prefetching(at, next_k, sums);
    }
    accumulate<false>(block, next_k, block.depth, at.region->last_lanes, sums, nullptr, 0);
  }

  SAMEBITS_INLINE static void sum_prefetching(cursor& at, operands& next_k, V (&sums)[Rows][Vectors]) {
    const block_type& block = *at.block;
    fetch_c(block, at.c());
    fetch_a(block, at.row() + Rows, at.tile, at.next_a);
    // The last rows of B fetch the first ones of the next tile, which after a strip's last is its first again.
    const index_t lead = least(tuning::b_rows_ahead, block.depth);
    accumulate<true>(block, next_k, block.depth - lead, at.region->last_lanes, sums, at.next_a,
                     lead * block.b.row_step);
    at.forget();
    sum_last_rows(at, next_k, sums);
  }

  SAMEBITS_INLINE static void sum_last_rows(const cursor& at, operands& next_k, V (&sums)[Rows][Vectors]) {
    const block_type& block = *at.block;
    constexpr index_t panels = column(Vectors) / panel_width<T>;
    const index_t lead = least(tuning::b_rows_ahead, block.depth);
    const index_t tiles_on = at.tile + 1 == at.region->tiles && at.strip + 1 < at.region->strips ? -at.tile : 1;
    const index_t ahead = tiles_on * panels * block.b.panel_step + (lead - block.depth) * block.b.row_step;
    accumulate<true>(block, next_k, lead, at.region->last_lanes, sums, at.next_a, ahead);
  }

  SAMEBITS_INLINE static constexpr index_t column(int v) { return index_t{v} * V::width; }
  SAMEBITS_INLINE static constexpr bool starts_line(int v) { return column(v) % panel_width<T> == 0; }

  SAMEBITS_INLINE static V load(const T* from, int v, [[maybe_unused]] index_t last_lanes) {
    if constexpr (Masked) {
      if (v + 1 == Vectors) return V::load_first(from, last_lanes);
    }
    return V::load(from);
  }

  /// 16-bit panels are always whole.
  template <sixteen_bit H>
  SAMEBITS_INLINE static V load(const H* from, int /*v*/, index_t /*last_lanes*/) {
    return load_stored<V>(from);
  }

  template <class Visit>
  SAMEBITS_INLINE static void each(Visit visit) {
    SAMEBITS_UNROLL
    for (int r = 0; r < Rows; ++r) {
      SAMEBITS_UNROLL
      for (int v = 0; v < Vectors; ++v) visit(r, v);
    }
  }

  SAMEBITS_INLINE static void fetch_c(const block_type& block, const T* c) {
    for (int r = 0; r < Rows; ++r, c += block.c.row_step) {
      SAMEBITS_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        if (starts_line(v)) prefetch_past(c, column(v) * size_of<T>);
      }
    }
  }

  /// The tiles of a strip share out the rows from `first` on. A wide tile has loads to spare, and fetches two rows as
  /// it goes. Narrow ones are many, and each fetches a quarter of a row beforehand.
  SAMEBITS_INLINE static void fetch_a(const block_type& block, index_t first, index_t tile, const T* (&next)[2]) {
    if constexpr (fetches_a_in_loop) {
      for (index_t n = 0; n < 2; ++n) next[n] = block.row_of_a(least(first + 2 * tile + n, block.rows - 1));
    } else if (first + tile / 4 < block.rows) {
      constexpr index_t quarter = blocked_order::depth * size_of<T> / 4;
      const T* const row = block.row_of_a(first + tile / 4);
      for (index_t line = 0; line < quarter; line += line_bytes) prefetch_past<false>(row, tile % 4 * quarter + line);
    }
  }

  /// `count` values of k. A single row has too many streams of B for prefetching them to pay, unless they are 16-bit.
  template <bool Prefetch>
  SAMEBITS_INLINE static void accumulate(const block_type& block, operands& at, index_t count, index_t last_lanes,
                                         V (&sums)[Rows][Vectors], const T* const* next_a, index_t b_ahead) {
    // In memory, for want of general registers. The compiler would take vector ones instead, and spill a vector.
    using step = std::conditional_t<fetches_a_in_loop, volatile index_t, index_t>;
    const step a_step = block.a.col_step;
    const step b_step = block.b.row_step;
    const index_t panel_step = block.b.panel_step;
    for (; count > 0; --count, at.a_offset += a_step, at.b = hidden_sum(at.b, b_step)) {
      if constexpr (Prefetch && fetches_a_in_loop) {
        __builtin_prefetch(next_a[0] + at.a_offset, 0, 2);
        __builtin_prefetch(next_a[1] + at.a_offset, 0, 2);
      }
      const auto b_at = [&](int v) SAMEBITS_INLINE_LAMBDA {
        return at.b + column(v) / panel_width<T> * panel_step + column(v) % panel_width<T>;
      };
      if constexpr (Rows == 1 && sixteen_bit<B>) {
        // Each vector is used as soon as it is widened, since the registers would not hold them all.
        const V element = V::load_broadcast(at.a[0] + at.a_offset);
        SAMEBITS_UNROLL
        for (int v = 0; v < Vectors; ++v) {
          if (Prefetch && starts_line(v)) prefetch_past(b_at(v), b_ahead * size_of<B>);
          sums[0][v] = blocked_order::step(sums[0][v], element, load(b_at(v), v, last_lanes));
        }
        continue;
      }
      V b[Vectors];
      SAMEBITS_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        const B* const from = b_at(v);
        if (Prefetch && Rows > 1 && starts_line(v)) prefetch_past(from, b_ahead * size_of<B>);
        b[v] = load(from, v, last_lanes);
      }
      SAMEBITS_UNROLL
      for (int r = 0; r < Rows; ++r) {
        const V element = V::load_broadcast(at.a[r] + at.a_offset);
        SAMEBITS_UNROLL
        for (int v = 0; v < Vectors; ++v) sums[r][v] = blocked_order::step(sums[r][v], element, b[v]);
      }
    }
  }

  SAMEBITS_INLINE static void join(const block_type& block, index_t i, index_t j, T* c, index_t lanes,
                                   const V (&sums)[Rows][Vectors]) {
    alignas(line_bytes) static constexpr T zeros[column(Vectors)] = {};
    const bool has_start = block.start.data != nullptr;
    const index_t start_step = has_start ? block.start.row_step : 0;
    const T* start = has_start ? block.start.data + i * start_step + j : zeros;
    const auto start_of = [&](int r, int v) SAMEBITS_INLINE_LAMBDA {
      if (r > 0 && v == 0) start = hidden_sum(start, start_step);
      return load(start + column(v), v, lanes);
    };
    // The usual case leaves the multipliers to the next tile.
    if constexpr (!ComputeBound) {
      if (to_bits(block.alpha) == format<T>::one && (!has_start || to_bits(block.beta) == format<T>::one)) {
        return store(c, block.c.row_step, lanes, [&](int r, int v) SAMEBITS_INLINE_LAMBDA {
          return blocked_order::join(start_of(r, v), sums[r][v]);
        });
      }
    }
    const V alpha = V::load_broadcast(&block.alpha);
    const V beta = V::load_broadcast(has_start ? &block.beta : zeros);
    store(c, block.c.row_step, lanes, [&](int r, int v) SAMEBITS_INLINE_LAMBDA {
      return blocked_order::join(blocked_order::start(beta, start_of(r, v)), alpha, sums[r][v]);
    });
  }

  /// Takes the values in order, row by row.
  template <class Value>
  SAMEBITS_INLINE static void store(T* c, index_t c_step, index_t lanes, Value value) {
    each([&](int r, int v) SAMEBITS_INLINE_LAMBDA {
      if (r > 0 && v == 0) c = hidden_sum(c, c_step);
      const V result = finish(value(r, v));
      if constexpr (Masked) {
        // A masked store is not forwarded to the next load, so a full one does without.
        const bool whole = v + 1 < Vectors || __builtin_expect(lanes == V::width, 1);
        if (!whole) return result.store_first(c + column(v), lanes);
      }
      result.store(c + column(v));
    });
  }
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD
