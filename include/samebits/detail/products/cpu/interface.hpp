// What drivers may ask of the product kernels. Plain data, the same under any flags.
#pragma once

#include "samebits/detail/layouts/cpu/interface.hpp"
#include "samebits/detail/runtime/memory.hpp"

namespace samebits::detail {

/// A packed matrix is cut into panels one cache line wide, whatever the ISA.
template <class T>
inline constexpr index_t panel_width = line_bytes / size_of<T>;

/// Element (k, j) is at `data[j / panel_width * panel_step + k * row_step + j % panel_width]`. That describes
/// packed panels, and also a row-major matrix where it lies. 16-bit panels have the width of float's.
template <class T>
struct panels {
  T* data;
  index_t row_step;
  index_t panel_step;
};

/// One block of k of a product: `c = finish(join(start, alpha, a * b))` in the terms of
/// products/formula/blocked_order.hpp. Finishing before the last block changes no result: the sign of a zero, or the
/// kind of a NaN, reaches no finished value.
///
/// `A` and `B` are the types that the factors are stored in. A kernel widens 16-bit ones as it reads them.
template <class T, class A = T, class B = T>
struct block_product {
  index_t rows;
  index_t cols;
  /// At most the contract's block. If 0, nothing is joined.
  index_t depth;
  grid<const A> a;
  /// If not null, row `i` of A starts at `a.data + a_rows[i]`.
  const index_t* a_rows;
  /// Whole panels must be readable, unless the kernels have `masks_columns`.
  panels<const B> b;
  /// If its data is null, the sums start at +0. Otherwise at `beta` times this, which may be `c`.
  grid<const T> start;
  grid<T> c;
  T alpha;
  T beta;
  /// Whether the operands are likely to be beyond the nearer caches, so that prefetching pays.
  bool out_of_cache;

  SAMEBITS_INLINE void keep_rows(index_t first, index_t count) {
    rows = count;
    a_rows != nullptr ? void(a_rows += first) : void(a.data += first * a.row_step);
    if (start.data != nullptr) start.data += first * start.row_step;
    c.data += first * c.row_step;
  }

  /// Leaves `b` as it is.
  SAMEBITS_INLINE void keep_columns(index_t first, index_t count) {
    cols = count;
    if (start.data != nullptr) start.data += first * start.col_step;
    c.data += first * c.col_step;
  }

  /// Likewise. `first` starts a block, and a later block goes on from C.
  SAMEBITS_INLINE void keep_depth(index_t first, index_t count) {
    depth = count;
    a.data += first * a.col_step;
    if (first == 0) return;
    start = {c.data, c.row_step, c.col_step};
    beta = 1;
  }

  /// The bare sums `p` of the same block, finished.
  SAMEBITS_INLINE block_product summing_into(T* sums, index_t row_step) const {
    return {rows, cols, depth, a, a_rows, b, {}, {sums, row_step, 1}, 1, 1, out_of_cache};
  }

  template <class OtherA, class OtherB>
  SAMEBITS_INLINE block_product<T, OtherA, OtherB> with_factors(const grid<const OtherA>& left,
                                                                const panels<const OtherB>& right) const {
    return {rows, cols, depth, left, a_rows, right, start, c, alpha, beta, out_of_cache};
  }

  SAMEBITS_INLINE const A* row_of_a(index_t i) const {
    return a.data + (a_rows != nullptr ? a_rows[i] : i * a.row_step);
  }
};

/// The sums `p` of consecutive blocks of k. That of element (i, j) is at `data[block * block_step + i * row_step + j]`.
/// Each row has room for whole cache lines.
template <class T>
struct block_sums {
  T* data;
  index_t blocks;
  index_t block_step;
  index_t row_step;
};

/// The kernels that take `b` apart take a product of any positive depth, and ignore the product's own `b`.
template <class T>
struct product_kernels {
  bool masks_columns;
  /// Fills the last panel up with zeros.
  void (*pack)(const grid<const T>& from, index_t rows, index_t cols, const panels<T>& to);
  void (*multiply)(const block_product<T>& block);
  /// For at most tuning::few_columns columns, and rows of A with adjacent elements.
  void (*multiply_narrow)(const block_product<T>& whole, const grid<const T>& b);
};

/// Small products that lie side by side, each operand as lines of its elements in row-major order: see tile_lines_unit.
template <class T>
struct product_tile {
  index_t rows;
  index_t cols;
  /// From 1 to the contract's block.
  index_t depth;
  index_t lines;
  const T* a;
  /// Null if all the products have the one B that follows.
  const T* b;
  grid<const T> shared_b;
  /// In: the starting values, if `has_start`.
  T* c;
  bool has_start;
  T alpha;
  T beta;
};

/// c = a * b, for one block of k and rows of adjacent elements. The steps are those between the rows.
template <class T>
struct near_product {
  index_t rows;
  index_t cols;
  index_t depth;
  const T* a;
  index_t a_step;
  const T* b;
  index_t b_step;
  T* c;
  index_t c_step;
};

/// A table of their own, so that a file whose weights are all packed does not compile them.
template <class T>
struct unpacked_product_kernels {
  /// For at most tuning::streamed_rows rows, and rows of B with adjacent elements.
  void (*multiply_streaming)(const block_product<T>& whole, const grid<const T>& b);
  /// As `multiply_narrow`, for a single column and an A that no cache holds.
  void (*multiply_far)(const block_product<T>& whole, const grid<const T>& b);
  /// For at most tuning::few_columns rows and columns, and whole blocks. C is not touched.
  void (*sum_blocks)(const block_product<T>& whole, const grid<const T>& b, const block_sums<T>& sums);
  /// Joins the sums in order. A and B are not read.
  void (*join)(const block_product<T>& whole, const block_sums<T>& sums);
  void (*multiply_side_by_side)(const product_tile<T>& tile);
  index_t least_near_columns;
  void (*multiply_near)(const near_product<T>& whole);
};

}  // namespace samebits::detail
