// What the drivers of `blocked` products share: the problem, and its cut into blocks.
#pragma once

#include "samebits/arith/blocked.hpp"
#include "samebits/core/choices.hpp"
#include "samebits/core/views.hpp"
#include "samebits/cpu/tuning.hpp"
#include "samebits/dispatch/product.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

template <class T>
SAMEBITS_INLINE grid<T> grid_of(const matrix_view<T>& m) {
  return {m.data(), m.row_step(), m.col_step()};
}

/// c = alpha * a * B + beta * start, for a B that is given apart. The fields are those of a block, at any depth.
template <class T>
struct product : block_product<T> {
  /// Columns [j, j + cols) over the block of k that starts at `k`. Later blocks go on from C.
  SAMEBITS_INLINE block_product<T> block(index_t k, index_t j, index_t width, const panels<const T>& b_block) const {
    block_product<T> part = *this;
    part.cols = width;
    part.depth = least(this->depth - k, blocked_order::depth);
    part.a = this->a.from(0, k);
    part.b = b_block;
    part.c = this->c.from(0, j);
    part.last = k + part.depth == this->depth;
    if (k > 0) {
      part.start = {part.c.data, part.c.row_step, part.c.col_step};
      part.beta = 1;
    } else if (this->start.data != nullptr) {
      part.start = this->start.from(0, j);
    }
    return part;
  }
};

template <class T>
SAMEBITS_INLINE product<T> gemm_product(const matrix_view<const T>& a, const matrix_view<T>& c, T alpha, T beta) {
  const grid<const T> start = {is_zero(beta) ? nullptr : c.data(), c.row_step(), c.col_step()};
  return {{c.rows(), c.cols(), a.cols(), grid_of(a), nullptr, {}, start, grid_of(c), alpha, beta, true}};
}

/// y = x * B + bias. `bias` may be empty.
template <class T>
SAMEBITS_INLINE product<T> affine_product(const matrix_view<const T>& x, const vector_view<const T>& bias,
                                          const matrix_view<T>& y) {
  const grid<const T> start = {bias.size() == 0 ? nullptr : bias.data(), 0, bias.step()};
  return {{y.rows(), y.cols(), x.cols(), grid_of(x), nullptr, {}, start, grid_of(y), 1, 1, true}};
}

/// With no k there is no block to join, and A and B are not read. Joining an empty one, with a harmless alpha,
/// finishes the starting values.
template <class T>
void finish_without_product(const product_kernels<T>& kernels, block_product<T> whole) {
  if (whole.cols == 0) return;
  whole.depth = 0;
  whole.alpha = 1;
  whole.a = {};
  whole.a_rows = nullptr;
  whole.b = {whole.c.data, 0, 0};
  kernels.multiply(whole);
}

/// The columns of a packed block of B (NC): equal shares of `cols`, in whole tiles.
template <class T>
index_t block_columns(index_t cols, index_t depth) {
  constexpr index_t tile = 4 * panel_width<T>;
  if (cols * least(depth, blocked_order::depth) * size_of<T> <= tuning::block_of_b_bytes)
    return round_up(cols, panel_width<T>);
  const index_t widest =
      greatest(tuning::block_of_b_bytes / (least(depth, blocked_order::depth) * size_of<T>) / tile, 1) * tile;
  return round_up(divide_up(cols, divide_up(cols, widest)), tile);
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD
