// A tile of a matrix product in more than its own precision, with a rigorous bound on each element's error.
//
// Floats: one product in double. Doubles: each line is split into high and low parts, the high ones so short that
// their product is exact; whole * low + low * high is then small, and so is its error.
//
// A `blocked` product of length K errs by at most (256 + K / 256 + 1) 2^-53 times the sum of the terms' magnitudes,
// to first order. By Cauchy and Schwarz that sum is at most the product of the two lines' norms. For the same reason,
// high parts of 26 bits below the norms have an exact product, however long the lines are.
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
    start_rows(a);
    start_columns(b);
    for (index_t j = 0; j < cols_; j += block_cols_) {
      const index_t cols = least(block_cols_, round_up(cols_ - j, exact_product_padding));
      for (index_t k = 0; k < depth; k += block) {
        const index_t count = least(block, depth - k);
        for_each_panel(b, j, cols, k, [&](index_t col, const T* panel) {
          const index_t place = (col - j) * count;
          kernels_.prepare_panel({panel, count, anchors_ + col, b_high_ + place, b_low_ + (splits ? place : 0),
                                  b_first_ + col, b_second_ + col});
        });
        for (index_t i = 0; i < a.rows(); i += strip)
          multiply_strip(a.slice_rows(i, least(strip, a.rows() - i)).slice_cols(k, count), i, j, cols, k > 0);
      }
    }
    // The extra eighth covers the terms of second order, and the rounding of the norms and of the bound itself.
    const index_t roundings = depth_ + 2 * divide_up(depth, block) + 1;
    const index_t padded = roundings + roundings / 8 + 1;
    for (index_t i = 0; i < a.rows(); ++i)
      finish_norms(a_tops_[i], static_cast<double>(padded) * 0x1p-53, a_norms_[i].first, a_norms_[i].second);
    for (index_t j = 0; j < cols_; ++j) finish_norms(b_tops_[j], 1, b_first_[j], b_second_[j]);
  }

  /// See estimated_row for `values`, which must have room for the padding. False if some may not be settled.
  bool settle(index_t i, T alpha, T beta, T* values) const {
    return kernels_.settle({cols_, high_ + i * sum_step_, low_ + i * sum_step_, a_norms_[i].first, a_norms_[i].second,
                            b_first_, b_second_, alpha, beta, values});
  }

  bool has_finite_terms() const { return splits && !has_special_line_; }

  /// Replaces the estimates of `a` and `b` by sums that are right where they are infinite or NaN. Those of floats are
  /// such sums already, since their products cannot overflow a double.
  void compute_specials(const matrix_view<const T>& a, const matrix_view<const T>& b) {
    for (index_t j = 0; has_special_line_ && j < cols_; j += block_cols_) {
      const index_t cols = least(block_cols_, round_up(cols_ - j, exact_product_padding));
      for (index_t k = 0; k < a.cols(); k += block) {
        const index_t count = least(block, a.cols() - k);
        for_each_panel(b, j, cols, k, [&](index_t col, const T* panel) {
          kernels_.take_units(panel, count * panel_width<T>, b_high_ + (col - j) * count);
        });
        for (index_t i = 0; i < a.rows(); i += strip) {
          const auto part = a.slice_rows(i, least(strip, a.rows() - i)).slice_cols(k, count);
          multiply(units_of(kernels_, adjacent_lines(target_, part, a_copy_, step_), a_high_, step_), b_high_,
                   high_ + i * sum_step_ + j, cols, k > 0);
        }
      }
    }
  }

  /// After compute_specials. See the kernel of this name.
  void settle_special(index_t i, T alpha, T beta, T* values) const {
    kernels_.settle_special(splits && !has_special_line_ ? nullptr : high_ + i * sum_step_, cols_, alpha, beta, values);
  }

 private:
  static constexpr bool splits = sizeof(T) == 8;

  static constexpr index_t parts = splits ? 2 : 1;
  static constexpr index_t block = blocked_order::depth;
  static constexpr index_t strip = tuning::estimate_strip;
  static constexpr index_t packed_cols = 64;
  static constexpr int high_bits = 26;
  /// In place of the exponent that a line's norm is below.
  static constexpr int all_zero = INT32_MIN;
  static constexpr int unusable = INT32_MAX;

  index_t columns_at_once(const block_sizes& sizes, index_t cols) const {
    const index_t fitting =
        greatest(sizes.block_of_b_bytes * 4 / 3 / (parts * greatest(depth_, 1) * size_of<double>), 1);
    return round_up(divide_up(cols, divide_up(cols, fitting)), tile_columns<double>);
  }

  void lay_out(scratch_layout& pieces, index_t rows) {
    a_copy_ = pieces.take<T>(strip * step_);
    a_high_ = pieces.take<double>(strip * step_);
    a_low_ = splits ? pieces.take<double>(strip * step_) : a_high_;
    a_tops_ = pieces.take<int>(rows);
    a_norms_ = pieces.take<line_squares>(rows);
    packed_ = pieces.take<T>(depth_ * packed_cols);
    b_high_ = pieces.take<double>(depth_ * block_cols_);
    b_low_ = splits ? pieces.take<double>(depth_ * block_cols_) : b_high_;
    b_tops_ = pieces.take<int>(sum_step_);
    anchors_ = pieces.take<double>(sum_step_);
    b_first_ = pieces.take<double>(sum_step_);
    b_second_ = pieces.take<double>(sum_step_);
    high_ = pieces.take<double>(rows * sum_step_);
    low_ = splits ? pieces.take<double>(rows * sum_step_) : high_;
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

  /// Lines of doubles must stay far inside the limits of double, which no product of floats comes near.
  int top_of(const line_gauge& line) {
    has_special_line_ |= !is_finite_value(line.squares);
    if (!is_finite_value(line.squares) || (!is_zero(line.largest) && absolute(exponent_above(line.largest)) > 300))
      return unusable;
    return is_zero(line.largest) ? all_zero : (exponent_above(line.squares) + 1) >> 1;
  }

  static int unit_for(int top) { return top == all_zero || top == unusable ? 0 : top - high_bits; }

  void start_rows(const matrix_view<const T>& a) {
    for (index_t first = 0; first < a.rows(); first += strip) {
      const index_t rows = least(strip, a.rows() - first);
      line_gauge found[strip] = {};
      for (index_t k = 0; splits && k < a.cols(); k += block) {
        const auto lines = adjacent_lines(target_, a.slice_rows(first, rows).slice_cols(k, least(block, a.cols() - k)),
                                          a_copy_, step_);
        for (index_t i = 0; i < rows; ++i) kernels_.gauge(&lines(i, 0), lines.cols(), found[i]);
      }
      for (index_t i = 0; i < rows; ++i) {
        a_tops_[first + i] = top_of(found[i]);
        a_norms_[first + i] = {};
      }
    }
  }

  void start_columns(const matrix_view<const T>& b) {
    const index_t cols = round_up(cols_, exact_product_padding);
    clear_values(b_first_, cols);
    clear_values(b_second_, cols);
    for (index_t k = 0; splits && k < b.cols(); k += block) {
      for_each_panel(b, 0, cols, k, [&](index_t j, const T* panel) {
        kernels_.gauge_panel(panel, least(block, b.cols() - k), b_first_ + j, b_second_ + j);
      });
    }
    for (index_t j = 0; j < cols; ++j) {
      b_tops_[j] = top_of({b_first_[j], b_second_[j]});
      anchors_[j] = anchor_for_unit(unit_for(b_tops_[j]));
      b_first_[j] = b_second_[j] = 0;
    }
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
    for (index_t i = 0; i < lines.rows(); ++i) {
      line_squares again = {};
      kernels_.prepare(&lines(i, 0), lines.cols(), unit_for(a_tops_[first_row + i]), a_high_ + i * step_,
                       a_low_ + i * step_, first_col == 0 ? a_norms_[first_row + i] : again);
    }
    const auto piece = [&](const double* data) { return strided(data, lines.rows(), lines.cols(), step_, 1); };
    const index_t place = first_row * sum_step_ + first_col;
    multiply(piece(a_high_), b_high_, high_ + place, cols, goes_on);
    if constexpr (splits) {
      multiply(piece(a_low_), b_high_, low_ + place, cols, goes_on);
      multiply(lines, b_low_, low_ + place, cols, true);
    }
  }

  /// From sums of squares. The floor covers squares and products that underflow. A NaN bound settles nothing.
  void finish_norms(int top, double scale, double& first, double& second) const {
    const double floor = top == unusable   ? from_bits<double>(format<double>::nan)
                         : top == all_zero ? 0
                                           : power_of_two<double>(top - 100);
    first = kernels_.norm_bound(first, scale, floor);
    second = kernels_.norm_bound(second, scale, floor);
  }

  isa target_;
  const exact_product_kernels<T>& kernels_;
  index_t depth_;
  index_t step_;
  index_t sum_step_;
  /// Of B, whose parts stay in the L2 cache while the strips of A pass by.
  index_t block_cols_;
  index_t cols_ = 0;
  /// Only for doubles.
  bool has_special_line_ = false;
  T* a_copy_ = nullptr;
  double* a_high_ = nullptr;
  double* a_low_ = nullptr;
  int* a_tops_ = nullptr;
  line_squares* a_norms_ = nullptr;
  T* packed_ = nullptr;
  double* b_high_ = nullptr;
  double* b_low_ = nullptr;
  int* b_tops_ = nullptr;
  double* anchors_ = nullptr;
  double* b_first_ = nullptr;
  double* b_second_ = nullptr;
  double* high_ = nullptr;
  double* low_ = nullptr;
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD
