// The driver of `blocked` products straight from views: it chooses a kernel by the shape and the layout.
#pragma once

#include "samebits/detail/products/driver/deep_product.hpp"
#include "samebits/detail/products/driver/small_products.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

/// Whether there is nothing to multiply.
template <class T>
SAMEBITS_INLINE bool is_trivial(const product<T>& whole) {
  return whole.rows == 0 || whole.cols == 0 || whole.depth == 0 || is_zero(whole.alpha);
}

/// Shares out the rows of a product among calls of `multiply`, which is a `multiply_narrow`.
template <class T, class A>
void run_narrow(const team& threads, void (*multiply)(const block_product<T, A>&, const grid<const T>&),
                const block_product<T, A>& whole, const grid<const T>& b) {
  const even_cut cut = threads.cut(whole.rows, tuning::narrow_row_unit);
  threads.run(cut.parts, [&](index_t part, index_t /*worker*/) {
    block_product<T, A> own = whole;
    own.keep_rows(cut.first(part), cut.length(part));
    multiply(own, b);
  });
}

template <class T, class Kernels = unpacked_product_kernels<T>, class B = T>
void run_streaming(const team& threads, const product<T>& whole, const grid<const B>& b) {
  const auto& kernels = kernels_for<Kernels>(threads.target());
  const even_cut cut(whole.cols, threads.threads(), tile_columns<T>);
  threads.run(cut.parts, [&](index_t part, index_t /*worker*/) {
    block_product<T> own = whole;
    own.keep_columns(cut.first(part), cut.length(part));
    kernels.multiply_streaming(own, b.from(0, cut.first(part)));
  });
}

/// Whether the lanes are better filled by rows of A, at the price of transposing them, than by columns of B.
template <class T>
SAMEBITS_INLINE bool suits_narrow(index_t rows, index_t cols, index_t depth, index_t a_step) {
  return cols <= least(tuning::few_columns, panel_width<T> / 2) && a_step == 1 && rows > cols && rows >= 4 &&
         depth >= panel_width<T>;
}

template <class T>
SAMEBITS_INLINE bool suits_streaming(const block_sizes& sizes, index_t rows, index_t cols, index_t depth,
                                     index_t b_step) {
  return rows <= tuning::streamed_rows && b_step == 1 && cols > 2 * tile_columns<T> &&
         cols * depth * size_of<T> > sizes.block_of_b_bytes;
}

/// Does a product with a short side, if a kernel of its own suits it. These need no scratch.
template <class T>
SAMEBITS_INLINE bool multiply_thin(const team& threads, oriented_product<T>& p) {
  product<T>& whole = p.whole;
  if (least(whole.rows, whole.cols) > tuning::few_columns) return false;
  const auto streams = [&](index_t rows, index_t cols, index_t b_step) {
    return suits_streaming<T>(threads.sizes(), rows, cols, whole.depth, b_step);
  };
  if (suits_narrow<T>(whole.cols, whole.rows, whole.depth, p.b.row_step) ||
      streams(whole.cols, whole.rows, whole.a.row_step))
    p.transpose();
  if (suits_narrow<T>(whole.rows, whole.cols, whole.depth, whole.a.col_step)) {
    const isa target = threads.target();
    const bool is_far = whole.cols == 1 && whole.rows * whole.depth * size_of<T> >= threads.sizes().far_bytes;
    run_narrow<T, T>(threads,
                     is_far ? kernels_for<unpacked_product_kernels<T>>(target).multiply_far
                            : kernels_for<product_kernels<T>>(target).multiply_narrow,
                     whole, p.b);
  } else if (streams(whole.rows, whole.cols, p.b.col_step)) {
    run_streaming(threads, whole, p.b);
  } else {
    return false;
  }
  return true;
}

/// Whether the vectors of the tiles should run down the columns of C.
template <class T>
SAMEBITS_INLINE bool prefers_transposed(const product<T>& p) {
  if (least(p.rows, p.cols) <= panel_width<T> / 4) return p.rows > p.cols && (p.cols == 1 || p.rows >= panel_width<T>);
  return p.c.col_step != 1 && p.c.row_step == 1;
}

template <class T>
__attribute__((noinline)) void multiply_by_shape(const team& allowed, oriented_product<T> p) {
  const product<T>& whole = p.whole;
  const fp_mode_guard mode;
  if (is_trivial(whole)) return finish_without_product<T>(kernels_for<product_kernels<T>>(allowed.target()), whole);
  if (is_tall(whole)) return multiply_tall(allowed, p);
  const team threads = product_team(allowed, whole);
  const bool deep = whole.depth >= tuning::long_depth;
  if (deep && has_few_outputs(whole)) return multiply_deep(threads, p);
  if (multiply_thin(threads, p)) return;
  if (prefers_transposed(whole)) p.transpose();
  const product_cut cut(threads, whole, block_columns<T>(threads.sizes(), whole.cols, whole.depth));
  // Each block of k then needs a copy of C, so C must be small.
  if (deep && 2 * cut.tasks() <= threads.threads() && whole.rows * whole.cols <= tuning::deep_outputs)
    return multiply_deep(threads, p);
  const auto part = [&](index_t task) SAMEBITS_INLINE_LAMBDA {
    return oriented_product<T>{cut.part(whole, task), p.b.from(0, cut.first_col(task))};
  };
  threads.run_with_scratch(
      cut.tasks(),
      [&](scratch_layout& pieces) SAMEBITS_INLINE_LAMBDA { return tiled_product<T>(threads, part(0), pieces); },
      [&](const tiled_product<T>& tiles, index_t task) SAMEBITS_INLINE_LAMBDA { tiles.run(part(task)); });
}

/// A small product is one block that is read where it lies, and it would notice any further choice.
template <class T>
SAMEBITS_INLINE void multiply_unpacked(const team& allowed, product<T> whole, const grid<const T>& b,
                                       blocked_t /*method*/) {
  const auto& kernels = kernels_for<product_kernels<T>>(allowed.target());
  const index_t small_b = allowed.sizes().small_b_bytes / size_of<T>;
  if (is_trivial(whole) || whole.depth > blocked_order::depth || whole.rows > tuning::small_product_rows ||
      whole.cols < panel_width<T> || b.col_step != 1 || whole.c.col_step != 1 ||
      greatest(absolute(b.row_step), whole.cols) * whole.depth > small_b ||
      !(kernels.masks_columns || whole.cols % panel_width<T> == 0)) {
    return multiply_by_shape<T>(allowed, {whole, b});
  }
  const fp_mode_guard mode;
  whole.b = {b.data, b.row_step, panel_width<T>};
  whole.out_of_cache = false;
  kernels.multiply(whole);
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD
