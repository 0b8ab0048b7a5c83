// The driver of `blocked` products straight from views: it chooses what to pack, and loops over blocks.
#pragma once

#include "samebits/core/fp_mode.hpp"
#include "samebits/core/scratch.hpp"
#include "samebits/ops/product.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

/// Whether the vectors should run down the columns of C. The transposed product has the same bits.
template <class T>
bool prefers_transposed(const product<T>& p) {
  if (least(p.rows, p.cols) <= tuning::few_columns) return p.rows > p.cols && (p.cols == 1 || p.rows >= panel_width<T>);
  return p.c.col_step != 1 && p.c.row_step == 1;
}

template <class T>
class unpacked_product {
 public:
  unpacked_product(const product_kernels<T>& kernels, const product<T>& whole, const grid<const T>& b)
      : kernels_(kernels), whole_(whole), b_(b) {
    if (prefers_transposed(whole)) {
      whole_.rows = whole.cols;
      whole_.cols = whole.rows;
      whole_.a = b.flipped();
      whole_.start = whole.start.flipped();
      whole_.c = whole.c.flipped();
      b_ = whole.a.flipped();
    }
    const index_t depth = least(whole_.depth, blocked_order::depth);
    const bool few_rows = whole_.rows <= tuning::few_rows;
    reads_b_in_place_ =
        b_.col_step == 1 && (few_rows || depth * absolute(b_.row_step) * size_of<T> <= tuning::small_b_bytes);
    copies_a_ = !few_rows && depth * absolute(whole_.a.col_step) * size_of<T> > tuning::small_b_bytes;
    block_cols_ = few_rows && !reads_b_in_place_ ? 4 * panel_width<T> : block_columns<T>(whole_.cols, depth);
  }

  void run() {
    const thread_scratch scratch(lay_out(nullptr));
    lay_out(scratch.data());
    for (index_t j = 0; j < whole_.cols; j += block_cols_) {
      for (index_t k = 0; k < whole_.depth; k += blocked_order::depth)
        multiply_block(k, j, least(block_cols_, whole_.cols - j));
    }
  }

 private:
  /// A line more than a block, so that the copied rows do not share sets of the cache.
  static constexpr index_t copied_row_step = blocked_order::depth + panel_width<T>;

  index_t lay_out(void* memory) {
    const index_t ragged_cols = whole_.cols % panel_width<T> == 0 ? 0 : panel_width<T>;
    carver pieces(memory);
    packed_b_ =
        pieces.take<T>(least(whole_.depth, blocked_order::depth) * (reads_b_in_place_ ? ragged_cols : block_cols_));
    copied_a_ = pieces.take<T>(copies_a_ ? tuning::copied_rows * copied_row_step : 0);
    return pieces.used();
  }

  void multiply_block(index_t k, index_t j, index_t cols) {
    // Kernels read whole panels, so a ragged last one is packed even then.
    const index_t in_place = reads_b_in_place_ ? cols - cols % panel_width<T> : 0;
    if (in_place > 0) multiply(whole_.block(k, j, in_place, {b_.from(k, j).data, b_.row_step, panel_width<T>}));
    if (in_place == cols) return;
    const index_t depth = least(whole_.depth - k, blocked_order::depth);
    const index_t panel_step = depth * panel_width<T>;
    kernels_.pack(b_.from(k, j + in_place), depth, cols - in_place, {packed_b_, panel_width<T>, panel_step});
    multiply(whole_.block(k, j + in_place, cols - in_place, {packed_b_, panel_width<T>, panel_step}));
  }

  void multiply(const block_product<T>& block) {
    if (!copies_a_) return kernels_.multiply(block);
    for (index_t i = 0; i < block.rows; i += tuning::copied_rows) {
      block_product<T> part = block;
      part.rows = least(tuning::copied_rows, block.rows - i);
      kernels_.pack(block.a.from(i, 0), part.rows, block.depth, {copied_a_, copied_row_step, panel_width<T>});
      part.a = {copied_a_, copied_row_step, 1};
      part.c = block.c.from(i, 0);
      if (block.start.data != nullptr) part.start = block.start.from(i, 0);
      kernels_.multiply(part);
    }
  }

  const product_kernels<T>& kernels_;
  product<T> whole_;
  grid<const T> b_;
  bool reads_b_in_place_;
  bool copies_a_;
  index_t block_cols_;
  T* packed_b_ = nullptr;
  T* copied_a_ = nullptr;
};

/// Whether there is nothing to multiply.
template <class T>
bool is_trivial(const product<T>& whole) {
  return whole.rows == 0 || whole.cols == 0 || whole.depth == 0 || is_zero(whole.alpha);
}

template <class T>
void multiply_unpacked(isa target, const product<T>& whole, const grid<const T>& b, blocked_t /*method*/) {
  const auto& kernels = kernels_for<product_kernels<T>>(target);
  const fp_mode_guard mode;
  if (is_trivial(whole)) return finish_without_product<T>(kernels, whole);
  unpacked_product<T>(kernels, whole, b).run();
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD
