// The driver of `exact` products: estimate each tile, keep the elements whose rounding that settles, and redo
// the others without error, unless a term that is infinite or NaN decides them.
#pragma once

#include "samebits/detail/exact_products/driver/product_estimate.hpp"
#include "samebits/detail/exact_products/driver/unrounded_product.hpp"
#include "samebits/detail/exact_products/formula/settle.hpp"
#include "samebits/detail/products/driver/packed_linear.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

template <class T>
class exact_product {
 public:
  /// For products of at most the size of `largest`.
  exact_product(const team& threads, const product<T>& largest, scratch_layout& pieces)
      : estimate_(threads, largest.rows, largest.cols, largest.depth, pieces),
        unrounded_(threads, largest.rows, largest.cols, largest.depth, pieces),
        unsettled_(pieces.take<bool>(least(largest.rows, side) * side)),
        sums_(pieces.take<long_sum<T>>(least(largest.rows, redo_side) * least(largest.cols, redo_side))) {}

  /// `b_lines` is B transposed.
  void run(const product<T>& whole, const matrix_view<const T>& b_lines) {
    const matrix_view<const T> a_lines =
        strided(whole.a.data, whole.rows, whole.depth, whole.a.row_step, whole.a.col_step);
    for (index_t i = 0; i < whole.rows; i += side) {
      for (index_t j = 0; j < whole.cols; j += side) {
        const tile part = {whole, i, j, a_lines.slice_rows(i, least(side, whole.rows - i)),
                           b_lines.slice_rows(j, least(side, whole.cols - j))};
        settle(part);
        for (index_t c = 0; c < part.b.rows(); c += redo_side) {
          has_columns_ = false;
          for (index_t r = 0; r < part.a.rows(); r += redo_side)
            redo(part, r, c, least(redo_side, part.a.rows() - r), least(redo_side, part.b.rows() - c));
        }
      }
    }
  }

 private:
  static constexpr index_t side = product_estimate<T>::side;
  static constexpr index_t redo_side = unrounded_product<T>::side;

  struct tile {
    const product<T>& whole;
    index_t first_row;
    index_t first_col;
    matrix_view<const T> a;
    matrix_view<const T> b;

    const T* start(index_t i, index_t j) const {
      return whole.start.data == nullptr ? nullptr : whole.start.from(first_row + i, first_col + j).data;
    }
    /// Zeros stand for absent ones, and fill up the padding.
    void read_starts(index_t i, T* values) const {
      clear_values(values, round_up(b.rows(), exact_product_padding));
      for (index_t j = 0; whole.start.data != nullptr && j < b.rows(); ++j) values[j] = *start(i, j);
    }
    T& c(index_t i, index_t j) const { return *whole.c.from(first_row + i, first_col + j).data; }
  };

  /// An element that is not settled keeps its starting value.
  void settle(const tile& part) {
    const T alpha = part.whole.alpha;
    const T beta = part.whole.start.data != nullptr ? part.whole.beta : from_bits<T>(0);
    const index_t cols = part.b.rows();
    const index_t step = part.whole.c.col_step;
    if (!can_settle_with(alpha)) {
      __builtin_memset(unsettled_, 1, static_cast<std::size_t>(part.a.rows() * side));
      return;
    }
    T values[side];
    estimate_.compute(part.a, part.b);
    for (index_t i = 0; i < part.a.rows(); ++i) {
      part.read_starts(i, values);
      bool* const unsettled = unsettled_ + i * side;
      T* const c = &part.c(i, 0);
      if (estimate_.settle(i, alpha, beta, values)) {
        __builtin_memset(unsettled, 0, static_cast<std::size_t>(cols));
        copy_values<T>(values, 1, c, step, cols);
        continue;
      }
      for (index_t j = 0; j < cols; ++j) {
        unsettled[j] = to_bits(values[j]) == format<T>::nan;
        if (!unsettled[j]) c[j * step] = values[j];
      }
    }
    // Doubles know from their lines whether a term is infinite or NaN.
    if (estimate_.has_finite_terms() && part.whole.start.data == nullptr) return;
    estimate_.compute_specials(part.a, part.b);
    for (index_t i = 0; i < part.a.rows(); ++i) {
      bool* const unsettled = unsettled_ + i * side;
      if (!has_any(unsettled, cols)) continue;
      part.read_starts(i, values);
      estimate_.settle_special(i, alpha, beta, values);
      T* const c = &part.c(i, 0);
      for (index_t j = 0; j < cols; ++j) {
        if (!unsettled[j] || is_finite_value(values[j])) continue;
        c[j * step] = values[j];
        unsettled[j] = false;
      }
    }
  }

  static bool has_any(const bool* marks, index_t count) {
    return __builtin_memchr(marks, 1, static_cast<std::size_t>(count)) != nullptr;
  }

  /// `end` if there is none.
  SAMEBITS_INLINE static index_t next_mark(const bool* marks, index_t first, index_t end) {
    if (first == end || marks[first]) return first;
    const void* const found = __builtin_memchr(marks + first, 1, static_cast<std::size_t>(end - first));
    return found == nullptr ? end : static_cast<const bool*>(found) - marks;
  }

  void redo(const tile& part, index_t row, index_t col, index_t rows, index_t cols) {  // NOLINT(misc-no-recursion)
    const matrix_view<const bool> wanted = strided(unsettled_ + row * side + col, rows, cols, side, 1);
    const auto for_each_wanted = [&](auto visit) {  // NOLINT(misc-no-recursion)
      for (index_t i = 0; i < rows; ++i) {
        for (index_t j = next_mark(&wanted(i, 0), 0, cols); j < cols; j = next_mark(&wanted(i, 0), j + 1, cols))
          visit(i, j);
      }
    };
    index_t count = 0;
    for_each_wanted([&](index_t /*i*/, index_t /*j*/) { ++count; });
    if (count == 0) return;
    // A few elements do not repay loading all the lines.
    if (!has_columns_ && tuning::lines_per_redone_element * count < rows + cols) {
      return for_each_wanted([&](index_t i, index_t j) {  // NOLINT(misc-no-recursion)
        redo(part, row + i, col + j, 1, 1);
        has_columns_ = false;
      });
    }
    const auto write = [&](index_t i, index_t j, const long_sum<T>& sum) {
      part.c(row + i, col + j) = rounded_affine(sum, part.whole.alpha, part.whole.beta, part.start(row + i, col + j));
    };
    const matrix_view<const T> a = part.a.slice_rows(row, rows);
    const matrix_view<const T> b = part.b.slice_rows(col, cols);
    if (unrounded_.fits_at_once(a.cols())) {
      unrounded_.visit_sums(a, b, has_columns_, count, for_each_wanted, write);
      has_columns_ = true;
      return;
    }
    const matrix_view<long_sum<T>> sums = row_major(sums_, rows, cols);
    for_each_wanted([&](index_t i, index_t j) { sums(i, j) = {}; });
    unrounded_.add(a, b, sums, &wanted, count);
    for_each_wanted([&](index_t i, index_t j) { write(i, j, sums(i, j)); });
  }

  product_estimate<T> estimate_;
  unrounded_product<T> unrounded_;
  bool* unsettled_;
  long_sum<T>* sums_;
  /// Whether `unrounded_` holds the columns of B that are being redone.
  bool has_columns_ = false;
};

template <class T>
void multiply_unpacked(const team& allowed, const product<T>& whole, const grid<const T>& b, exact_t /*method*/) {
  // beta * c alone has one rounding under `blocked` too.
  if (is_trivial(whole)) return multiply_unpacked(allowed, whole, b, blocked);
  const fp_mode_guard mode;
  const team threads = product_team(allowed, whole, tuning::exact_product_cost);
  const product_cut cut(threads, whole, product_estimate<T>::side);
  threads.run_with_scratch(
      cut.tasks(), [&](scratch_layout& pieces) { return exact_product<T>(threads, cut.part(whole, 0), pieces); },
      [&](exact_product<T>& multiplier, index_t task) {
        const product<T> part = cut.part(whole, task);
        multiplier.run(part,
                       strided(b.from(0, cut.first_col(task)).data, part.cols, part.depth, b.col_step, b.row_step));
      });
}

/// Each task unpacks the weights of its columns.
template <class T, class W>
void multiply_packed(const team& allowed, const packed_linear<T, W>& layer, const matrix_view<const T>& x,
                     const matrix_view<T>& y, exact_t /*method*/) {
  if (layer.inputs == 0) return multiply_packed(allowed, layer, x, y, blocked);
  const fp_mode_guard mode;
  const product<T> whole = affine_product<T>(x, {layer.data, layer.outputs, 1}, y);
  const team threads = product_team(allowed, whole, tuning::exact_product_cost);
  const product_cut cut(threads, whole, product_estimate<T>::side);
  const index_t step = round_up(cut.part(whole, 0).cols, panel_width<T>) + panel_width<T>;
  struct unpacking_product {
    T* weights;
    exact_product<T> multiplier;
  };
  threads.run_with_scratch(
      cut.tasks(),
      [&](scratch_layout& pieces) {
        return unpacking_product{pieces.take<T>(layer.inputs * step), {threads, cut.part(whole, 0), pieces}};
      },
      [&](unpacking_product& own, index_t task) {
        const product<T> part = cut.part(whole, task);
        unpack_weights(allowed.target(), layer, cut.first_col(task), part.cols, own.weights, step);
        own.multiplier.run(part, strided(own.weights, part.cols, layer.inputs, 1, step));
      });
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD
