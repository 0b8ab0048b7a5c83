// What drivers may ask of the kernels that prepare and judge the double products behind an exact one.
// They work on a row of A or a column of B. Arrays of doubles hold whole groups of `exact_product_padding`.
#pragma once

#include "samebits/detail/base/index.hpp"
#include "samebits/detail/sums/cpu/interface.hpp"

namespace samebits::detail {

inline constexpr index_t exact_product_padding = 16;

/// Of a line's values. The sum is not finite if one of them is not, or is huge.
struct line_gauge {
  double largest;
  double squares;
};

/// Sums of the squares of two pieces of a line, which the bound on an element's error takes.
struct line_squares {
  double first;
  double second;
};

/// One block of k of a packed panel of B, with an entry for each of its columns in the other arrays.
template <class T>
struct estimated_panel {
  const T* values;
  index_t depth;
  /// For doubles: see anchor_for_unit.
  const double* anchors;
  /// Packed panels of doubles: the values, or the nearest multiples of their units, and then the rests.
  double* high;
  double* low;
  /// Sums of squares that it adds to: of floats; or of the rests and of the multiples.
  double* first;
  double* second;
};

/// One row of a tile of C. Each element's dot product is within `bound` of `high + low`, where
/// `bound = a_first * b_first[j] + a_second * b_second[j]`.
template <class T>
struct estimated_row {
  index_t cols;
  const double* high;
  /// Not read for floats.
  const double* low;
  double a_first;
  double a_second;
  const double* b_first;
  const double* b_second;
  T alpha;
  T beta;
  /// In: the starting values, zeros if there are none. Out: the results, or NaN where they are not settled.
  T* values;
};

template <class T>
struct exact_product_kernels {
  /// `bottom` is the lowest bit that the smallest value could have.
  bit_range (*measure)(const T* x, index_t count);
  /// For doubles. Each adds to what it is given.
  void (*gauge)(const T* x, index_t count, line_gauge& found);
  void (*gauge_panel)(const T* values, index_t depth, double* largest, double* squares);
  /// A row of A as doubles in `high`. Doubles are split instead, into the nearest multiple of 2^unit and the rest. It
  /// adds the squares of the values, and then those of the rests.
  void (*prepare)(const T* x, index_t count, int unit, double* high, double* low, line_squares& squares);
  void (*prepare_panel)(const estimated_panel<T>& panel);
  /// scale * (sqrt(squares) + floor).
  double (*norm_bound)(double squares, double scale, double floor);
  /// Returns whether it has settled them all.
  bool (*settle)(const estimated_row<T>& row);
  /// Each value's `unit_or_special`.
  void (*take_units)(const T* x, index_t count, double* units);
  /// Turns each starting value into alpha * sum + beta * value where a factor is infinite or NaN, and else into a
  /// finite number. `alpha` is finite, and so the size of a finite sum does not matter. If all are finite, `sums` may
  /// be null.
  void (*settle_special)(const double* sums, index_t count, T alpha, T beta, T* values);
  /// Slice `s` holds multiples of 2^(top - (s + 1) bits), at `slices + s * slice_step`. They must leave no rest.
  void (*slice)(const T* x, index_t count, int top, int bits, int slice_count, double* slices, index_t slice_step);
};

}  // namespace samebits::detail
