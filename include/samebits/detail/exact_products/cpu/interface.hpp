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

/// One block of k of a packed panel of B, with an entry for each of its columns in the other arrays.
template <class T>
struct estimated_panel {
  const T* values;
  index_t depth;
  /// Takes the values, as packed panels of doubles.
  double* wide;
  /// Takes the norms within this block.
  double* norms;
  /// The two parts of a `line_gauge`, which it adds to.
  double* largest;
  double* squares;
};

/// The terms of a sum in two doubles are added to an anchor, which is this many times the product of its lines' norms.
inline constexpr int anchor_over_norms = 4;

/// One block of k of a product of doubles. Each element is summed in two parts.
struct two_part_block {
  index_t rows;
  /// A multiple of the padding.
  index_t cols;
  index_t depth;
  const double* a;
  index_t a_step;
  /// Packed panels.
  const double* b;
  /// Those of each line, within this block.
  const double* a_norms;
  const double* b_norms;
  double* high;
  double* low;
  index_t sum_step;
  /// Whether to add to `high` and `low`.
  bool goes_on;
};

/// One row of a tile of C. Each element's dot product is within `a_bound * b_norms[j]` of `high + low`.
template <class T>
struct estimated_row {
  index_t cols;
  const double* high;
  /// Not read for floats.
  const double* low;
  double a_bound;
  const double* b_norms;
  T alpha;
  T beta;
  /// In: the starting values, zeros if there are none. Out: the results, or NaN where they are not settled.
  T* values;
};

template <class T>
struct exact_product_kernels {
  /// `bottom` is the lowest bit that the smallest value could have.
  bit_range (*measure)(const T* x, index_t count);
  /// Copies a piece of a row of A to `wide`, adds it to the gauge, and returns its norm. Floats leave `largest` alone.
  double (*prepare)(const T* x, index_t count, double* wide, line_gauge& found);
  void (*prepare_panel)(const estimated_panel<T>& panel);
  /// Null for floats.
  void (*multiply_in_two_parts)(const two_part_block& block);
  /// scale * sqrt(squares).
  double (*scaled_norm)(double squares, double scale);
  /// Returns whether it has settled them all.
  bool (*settle)(const estimated_row<T>& row);
  /// Each value's `unit_or_special`.
  void (*take_units)(const T* x, index_t count, double* units);
  /// Turns each starting value into alpha * sum + beta * value where a factor is infinite or NaN, and else into a
  /// finite number. `alpha` is finite, and so the size of a finite sum does not matter. If all are finite, `sums` may
  /// be null.
  void (*settle_special)(const double* sums, index_t count, T alpha, T beta, T* values);
  /// Slice `s` holds multiples of 2^(top - bits - s (bits + 1)), at `slices + s * slice_step`. None is more than 2^bits
  /// times that, since each slice is rounded to the nearest. They must leave no rest.
  void (*slice)(const T* x, index_t count, int top, int bits, int slice_count, double* slices, index_t slice_step);
};

}  // namespace samebits::detail
