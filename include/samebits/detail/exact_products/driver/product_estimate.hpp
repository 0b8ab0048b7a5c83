// A tile of a matrix product in more than its own precision, with a rigorous bound on each element's error.
//
// Floats: one product in double. With u = 2^-53, a `blocked` product of length K errs by at most (256 + K / 256 + 1) u
// times the sum of the terms' magnitudes, to first order. By Cauchy and Schwarz that sum is at most N, the product of
// the two lines' norms.
//
// Doubles: the sums of two_part_tiles.hpp, whose high parts lose nothing. The low parts are summed in the same blocks,
// from terms of at most 5 u times their block's N, and one of at most u N for each block.
#pragma once

#include "samebits/detail/base/arrays.hpp"
#include "samebits/detail/exact_products/driver/operand_lines.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

template <class T>
class product_estimate {
 public:
  static constexpr index_t side = tuning::estimate_side;

  /// For a product of at most these sizes.
  product_estimate(const team& threads, index_t rows, index_t cols, index_t depth, scratch_layout& pieces)
      : target_(threads.target()),
        kernels_(kernels_for<exact_product_kernels<T>>(target_)),
        depth_(least(depth, block)),
        step_(line_step_for(depth_)),
        sum_step_(line_step_for(least(cols, side))),
        block_cols_(columns_at_once(threads.sizes(), least(greatest(cols, 1), side))) {
    lay_out(pieces, least(rows, side));
  }

  /// Of the products of the rows of `a` with the rows of `b`, at most `side` of each.
  void compute(const matrix_view<const T>& a, const matrix_view<const T>& b) {
    const index_t depth = a.cols();
    cols_ = b.rows();
    has_special_line_ = false;
    for (index_t i = 0; i < a.rows(); ++i) a_gauges_[i] = {};
    clear_values(b_largest_, round_up(cols_, exact_product_padding));
    clear_values(b_squares_, round_up(cols_, exact_product_padding));
    for (index_t j = 0; j < cols_; j += block_cols_) {
      const index_t cols = least(block_cols_, round_up(cols_ - j, exact_product_padding));
      for (index_t k = 0; k < depth; k += block) {
        const index_t count = least(block, depth - k);
        for_each_panel(b, j, cols, k, [&](index_t col, const T* panel) {
          kernels_.prepare_panel(
              {panel, count, b_wide_ + (col - j) * count, b_norms_ + col, b_largest_ + col, b_squares_ + col});
        });
        for (index_t i = 0; i < a.rows(); i += strip)
          multiply_strip(a.slice_rows(i, least(strip, a.rows() - i)).slice_cols(k, count), i, j, cols, k > 0);
      }
    }
    for (index_t j = 0; j < cols_; ++j) b_norms_[j] = scaled_norm({b_largest_[j], b_squares_[j]}, 1);
    for (index_t i = 0; i < a.rows(); ++i) a_bounds_[i] = scaled_norm(a_gauges_[i], error_over_norms(depth));
  }

  /// See estimated_row for `values`, which must have room for the padding. False if some may not be settled.
  bool settle(index_t i, T alpha, T beta, T* values) const {
    return kernels_.settle(
        {cols_, high_ + i * sum_step_, low_ + i * sum_step_, a_bounds_[i], b_norms_, alpha, beta, values});
  }

  bool has_finite_terms() const { return has_low_parts && !has_special_line_; }

  /// Replaces the estimates of `a` and `b` by sums that are right where they are infinite or NaN. Those of floats are
  /// such sums already, since their products cannot overflow a double.
  void compute_specials(const matrix_view<const T>& a, const matrix_view<const T>& b) {
    for (index_t j = 0; has_special_line_ && j < cols_; j += block_cols_) {
      const index_t cols = least(block_cols_, round_up(cols_ - j, exact_product_padding));
      for (index_t k = 0; k < a.cols(); k += block) {
        const index_t count = least(block, a.cols() - k);
        for_each_panel(b, j, cols, k, [&](index_t col, const T* panel) {
          kernels_.take_units(panel, count * panel_width<T>, b_wide_ + (col - j) * count);
        });
        for (index_t i = 0; i < a.rows(); i += strip) {
          const auto part = a.slice_rows(i, least(strip, a.rows() - i)).slice_cols(k, count);
          multiply(units_of(kernels_, adjacent_lines(target_, part, a_copy_, step_), a_wide_, step_), b_wide_,
                   high_ + i * sum_step_ + j, cols, k > 0);
        }
      }
    }
  }

  /// After compute_specials. See the kernel of this name.
  void settle_special(index_t i, T alpha, T beta, T* values) const {
    kernels_.settle_special(has_low_parts && !has_special_line_ ? nullptr : high_ + i * sum_step_, cols_, alpha, beta,
                            values);
  }

 private:
  static constexpr bool has_low_parts = sizeof(T) == 8;

  static constexpr index_t block = blocked_order::depth;
  static constexpr index_t strip = tuning::estimate_strip;
  static constexpr index_t packed_cols = 64;

  index_t columns_at_once(const block_sizes& sizes, index_t cols) const {
    const index_t fitting = greatest(sizes.block_of_b_bytes * 4 / 3 / (greatest(depth_, 1) * size_of<double>), 1);
    return round_up(divide_up(cols, divide_up(cols, fitting)), tile_columns<double>);
  }

  void lay_out(scratch_layout& pieces, index_t rows) {
    a_copy_ = pieces.take<T>(strip * step_);
    a_wide_ = pieces.take<double>(strip * step_);
    a_gauges_ = pieces.take<line_gauge>(rows);
    a_bounds_ = pieces.take<double>(rows);
    packed_ = pieces.take<T>(depth_ * packed_cols);
    b_wide_ = pieces.take<double>(depth_ * block_cols_);
    b_largest_ = pieces.take<double>(sum_step_);
    b_squares_ = pieces.take<double>(sum_step_);
    b_norms_ = pieces.take<double>(sum_step_);
    high_ = pieces.take<double>(rows * sum_step_);
    low_ = has_low_parts ? pieces.take<double>(rows * sum_step_) : high_;
  }

  /// Calls `visit(col, panel)` for the packed panels of B from `first` on, in one block of k.
  template <class Visit>
  void for_each_panel(const matrix_view<const T>& b, index_t first, index_t cols, index_t k, Visit visit) const {
    const index_t count = least(block, b.cols() - k);
    for (index_t j = first; j < first + cols; j += packed_cols) {
      const index_t some = least(packed_cols, first + cols - j);
      const index_t given = least(some, b.rows() - j);
      if (given < some) clear_values(packed_, count * some);
      kernels_for<product_kernels<T>>(target_).pack(grid_of(b).flipped().from(k, j), count, given,
                                                    {packed_, panel_width<T>, count * panel_width<T>});
      for (index_t col = 0; col < some; col += panel_width<T>) visit(j + col, packed_ + col * count);
    }
  }

  /// The extra eighth covers the terms of second order, what underflows, and the rounding of the norms and of the
  /// bound.
  static double error_over_norms(index_t depth) {
    const index_t blocks = divide_up(depth, block);
    const index_t roundings = least(depth, block) + 2 * blocks + 1;
    const index_t padded = roundings + roundings / 8 + 1;
    if constexpr (!has_low_parts) return static_cast<double>(padded) * 0x1p-53;
    return static_cast<double>(padded) * static_cast<double>((anchor_over_norms + 1) * least(depth, block) + blocks) *
           0x1p-106;
  }

  /// Lines of doubles must stay far inside the limits of double, which no product of floats comes near. The others get
  /// a NaN, which settles nothing.
  double scaled_norm(const line_gauge& line, double scale) {
    has_special_line_ |= has_low_parts && !is_finite_value(line.squares);
    if (!is_zero(line.largest) && absolute(exponent_above(line.largest)) > 300)
      return from_bits<double>(format<double>::nan);
    return kernels_.scaled_norm(line.squares, scale);
  }

  /// c = a * b, or with `goes_on` c += a * b.
  void multiply(const matrix_view<const double>& a, const double* b, double* c, index_t cols, bool goes_on) const {
    using wide = std::common_type_t<T, double>;
    const product<wide> whole = gemm_product<wide>(a, strided(c, a.rows(), cols, sum_step_, 1), 1, goes_on ? 1 : 0);
    kernels_for<product_kernels<wide>>(target_).multiply(
        whole.block(0, {b, panel_width<wide>, a.cols() * panel_width<wide>}));
  }

  void multiply_strip(const matrix_view<const T>& part, index_t first_row, index_t first_col, index_t cols,
                      bool goes_on) const {
    const auto lines = adjacent_lines(target_, part, a_copy_, step_);
    double norms[strip];
    for (index_t i = 0; i < lines.rows(); ++i) {
      line_gauge again = {};
      norms[i] = kernels_.prepare(&lines(i, 0), lines.cols(), a_wide_ + i * step_,
                                  first_col == 0 ? a_gauges_[first_row + i] : again);
    }
    const index_t place = first_row * sum_step_ + first_col;
    if constexpr (has_low_parts) {
      kernels_.multiply_in_two_parts({lines.rows(), cols, lines.cols(), a_wide_, step_, b_wide_, norms,
                                      b_norms_ + first_col, high_ + place, low_ + place, sum_step_, goes_on});
    } else {
      multiply(strided(a_wide_, lines.rows(), lines.cols(), step_, 1), b_wide_, high_ + place, cols, goes_on);
    }
  }

  isa target_;
  const exact_product_kernels<T>& kernels_;
  index_t depth_;
  index_t step_;
  index_t sum_step_;
  /// Of B, which stays in the L2 cache while the strips of A pass by.
  index_t block_cols_;
  index_t cols_ = 0;
  /// Only for doubles.
  bool has_special_line_ = false;
  T* a_copy_ = nullptr;
  double* a_wide_ = nullptr;
  line_gauge* a_gauges_ = nullptr;
  double* a_bounds_ = nullptr;
  T* packed_ = nullptr;
  double* b_wide_ = nullptr;
  double* b_largest_ = nullptr;
  double* b_squares_ = nullptr;
  /// Within the latest block of k, and in the end of the whole columns.
  double* b_norms_ = nullptr;
  double* high_ = nullptr;
  double* low_ = nullptr;
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD
