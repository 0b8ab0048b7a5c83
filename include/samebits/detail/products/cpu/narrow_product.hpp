// Covering a product with few columns with narrow tiles.
#pragma once

#include "samebits/detail/products/cpu/narrow_tile.hpp"
#include "samebits/detail/products/cpu/product_join.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

template <class V, int Cols, class A, bool Far = false>
class narrow_product {
  using T = typename V::element;
  static constexpr index_t block = blocked_order::depth;
  static constexpr int spread = Cols == 1 ? V::columns_at_once : 1;
  /// Of the sums that are joined at once. Far rows are read in the longest pieces that the stack has room for.
  static constexpr index_t most_blocks = tuning::narrow_blocks * (Far ? size_of<double> / size_of<T> : 1);
  static constexpr index_t most_rows = Cols == 1 ? tuning::one_column_rows : tuning::narrow_rows;
  static constexpr index_t block_step = Cols * most_rows;

 public:
  static void multiply(const block_product<T, A>& whole, const grid<const T>& b) {
    for (index_t k = 0; k < whole.depth; k += most_blocks * block) {
      block_product<T, A> stretch = whole;
      stretch.keep_depth(k, least(most_blocks * block, whole.depth - k));
      multiply_stretch(stretch, b.from(k, 0));
    }
  }

 private:
  static void multiply_stretch(const block_product<T, A>& whole, const grid<const T>& b) {
    // Columns beyond the product's own repeat its last one.
    const T* columns[Cols];
    for (index_t j = 0; j < Cols; ++j) columns[j] = b.from(0, least(j, whole.cols - 1)).data;
    const index_t spread_depth = spread > 1 ? whole.depth - whole.depth % (spread * block) : 0;
    T side_by_side[Cols == 1 ? most_blocks * block : 1];
    for (index_t first = 0; first < spread_depth; first += spread * block) {
      for (index_t k = 0; k < block; ++k) {
        SAMEBITS_UNROLL
        for (index_t s = 0; s < spread; ++s)
          side_by_side[first + k * spread + s] = *b.from(first + s * block + k, 0).data;
      }
    }
    if (Cols == 1 && b.row_step != 1) {
      for (index_t k = spread_depth; k < whole.depth; ++k) side_by_side[k] = *b.from(k, 0).data;
      columns[0] = side_by_side;
    }
    const bool is_far_run = spread_depth == 0 && whole.a_rows == nullptr && whole.a.row_step == whole.depth &&
                            whole.rows * whole.depth * size_of<A> > tuning::prefetched_run_bytes;
    for (index_t i = 0; i < whole.rows; i += most_rows) {
      block_product<T, A> part = whole;
      part.keep_rows(i, least(most_rows, whole.rows - i));
      part.out_of_cache = is_far_run;
      alignas(line_bytes) T sums[most_blocks * block_step];
      if constexpr (spread > 1) {
        const T* const values = side_by_side;
        sum_blocks<spread>(part, 0, spread_depth, &values, spread, sums);
        for (index_t n = 0; n * block < spread_depth; n += spread) part_blocks(sums + n * block_step, part.rows);
      }
      sum_blocks<1>(part, spread_depth, whole.depth, columns, Cols == 1 ? 1 : b.row_step, sums);
      part.cols = part.rows;
      part.rows = whole.cols;
      part.start = part.start.flipped();
      part.c = part.c.flipped();
      join_block_sums<V>(part, {sums, divide_up(whole.depth, block), block_step, most_rows});
    }
  }

  /// Spread sums come row by row, and are joined block by block.
  static void part_blocks(T* sums, index_t rows) {
    T mixed[spread * most_rows];
    __builtin_memcpy(mixed, sums, static_cast<std::size_t>(spread * round_up(rows, V::width)) * sizeof(T));
    for (index_t i = 0; i < rows; i += V::width) {
      V blocks[spread];
      load_columns(mixed + i * spread, spread, blocks);
      for (index_t s = 0; s < spread; ++s) blocks[s].store(sums + s * most_rows + i);
    }
  }

  template <int Spread>
  static void sum_blocks(const block_product<T, A>& part, index_t first, index_t end, const T* const* b, index_t b_step,
                         T* sums) {
    using tile = narrow_tile<V, Cols, Spread, A, Far && (Spread > 1)>;
    for (index_t i = 0; first < end && i < round_up(part.rows, V::width); i += tile::rows) {
      // Lanes beyond the last row repeat it.
      const A* a[tile::rows];
      for (index_t r = 0; r < tile::rows; ++r) a[r] = part.row_of_a(least(i + r, part.rows - 1));
      for (index_t k = first; k < end; k += Spread * block) {
        const index_t next_tile = tile::rows * part.a.row_step;
        const index_t next = Spread == 1                ? (part.out_of_cache ? next_tile : 0)
                             : k + Spread * block < end ? Spread * block
                                                        : next_tile + first - k;
        tile::sum(a, k, least(block, end - k), next, b, b_step, sums + k / block * block_step + i * Spread, most_rows);
      }
    }
  }
};

template <class V, class T, class A = T>
void multiply_narrow(const block_product<T, A>& whole, const grid<const T>& b) {
  static_assert(tuning::few_columns == 8);
  if (whole.cols == 1) return narrow_product<V, 1, A>::multiply(whole, b);
  if (whole.cols == 2) return narrow_product<V, 2, A>::multiply(whole, b);
  if (whole.cols <= 4) return narrow_product<V, 4, A>::multiply(whole, b);
  if (whole.cols <= 6) return narrow_product<V, 6, A>::multiply(whole, b);
  narrow_product<V, 8, A>::multiply(whole, b);
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD
