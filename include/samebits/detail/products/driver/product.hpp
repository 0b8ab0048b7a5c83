// What the drivers of `blocked` products share: the problem, and its cut into blocks.
#pragma once

#include "samebits/detail/base/choices.hpp"
#include "samebits/detail/base/views.hpp"
#include "samebits/detail/products/formula/blocked_order.hpp"
#include "samebits/detail/products/tables.hpp"
#include "samebits/detail/tasks/team.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

template <class T>
SAMEBITS_INLINE grid<T> grid_of(const matrix_view<T>& m) {
  return {m.data(), m.row_step(), m.col_step()};
}

/// c = alpha * a * B + beta * start, for a B that is given apart. The fields are those of a block, at any depth.
template <class T>
struct product : block_product<T> {
  /// The block of k that starts at `k`.
  SAMEBITS_INLINE block_product<T> block(index_t k, const panels<const T>& b_block) const {
    block_product<T> part = *this;
    part.keep_depth(k, least(this->depth - k, blocked_order::depth));
    part.b = b_block;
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

template <class T>
SAMEBITS_INLINE team product_team(const team& allowed, const product<T>& whole, index_t cost = 1) {
  return allowed.for_work(greatest(whole.rows, tuning::least_product_side),
                          greatest(whole.cols, tuning::least_product_side), whole.depth, cost * size_of<T> / 4);
}

/// Columns are shared out in multiples of the widest tile for many rows.
template <class T>
inline constexpr index_t tile_columns = 4 * panel_width<T>;

/// The most columns of a packed block of B (NC).
template <class T>
SAMEBITS_INLINE index_t block_columns(const block_sizes& sizes, index_t cols, index_t depth) {
  const index_t column_bytes = least(depth, blocked_order::depth) * size_of<T>;
  if (cols * column_bytes <= sizes.block_of_b_bytes) return cols;
  return greatest(sizes.block_of_b_bytes / column_bytes / tile_columns<T>, 1) * tile_columns<T>;
}

/// C in parts of at most `widest` columns, as tasks.
class product_cut {
 public:
  template <class T>
  SAMEBITS_INLINE product_cut(const team& threads, const product<T>& whole, index_t widest)
      : across_(whole.cols, whole.cols <= widest ? 1 : divide_up(whole.cols, widest), tile_columns<T>),
        down_(whole.rows, 1) {
    if (threads.threads() > 1) share(threads.threads(), tile_columns<T>);
  }

  SAMEBITS_INLINE index_t tasks() const { return across_.parts * down_.parts; }
  SAMEBITS_INLINE index_t first_col(index_t task) const { return across_.first(column_part(task)); }
  SAMEBITS_INLINE index_t first_row(index_t task) const { return down_.first(task - column_part(task) * down_.parts); }

  /// Task 0 has the largest part.
  template <class T>
  SAMEBITS_INLINE product<T> part(product<T> whole, index_t task) const {
    const index_t j = column_part(task);
    const index_t i = task - j * down_.parts;
    whole.keep_rows(down_.first(i), down_.length(i));
    whole.keep_columns(across_.first(j), across_.length(j));
    return whole;
  }

 private:
  /// Takes the cut whose busiest thread is done soonest. Each part packs its own columns of B and reads its own rows of
  /// A, so thin parts cost more. Down to half of the widest, they may still be cheaper than packing B twice.
  __attribute__((noinline)) void share(index_t threads, index_t column_unit) {
    const index_t fewest = across_.parts;
    index_t least_cost = INT64_MAX;
    for (index_t wanted = fewest; wanted < 2 * fewest + threads; ++wanted) {
      const even_cut across(across_.size, wanted, column_unit);
      for (index_t rounds = divide_up(across.parts, threads), last = rounds + 3; rounds <= last; ++rounds) {
        const even_cut down(down_.size, rounds * threads / across.parts, tuning::shared_row_unit);
        const index_t cost = divide_up(across.parts * down.parts, threads) * (down.each + tuning::rows_like_packing) *
                             (across.each + column_unit / 8);
        if (cost >= least_cost) continue;
        least_cost = cost;
        across_ = across;
        down_ = down;
      }
      if (across.each <= column_unit) break;
    }
  }

  SAMEBITS_INLINE index_t column_part(index_t task) const { return down_.parts == 1 ? task : task / down_.parts; }

  even_cut across_;
  even_cut down_;
};

/// The rows of `lines`, with adjacent elements: where they lie, or else copied to `buffer` with `step`.
template <class T>
matrix_view<const T> adjacent_lines(isa target, const matrix_view<const T>& lines, T* buffer, index_t step) {
  if (lines.col_step() == 1) return lines;
  kernels_for<product_kernels<T>>(target).pack(grid_of(lines), lines.rows(), lines.cols(),
                                               {buffer, step, panel_width<T>});
  return strided(buffer, lines.rows(), lines.cols(), step, 1);
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD
