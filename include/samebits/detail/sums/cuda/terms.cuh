// What the sum kernels read and write.
//
// A source has `lines()` sums of `length()` terms. `line(i)` gives one sum's `size()`, and its terms by index: x, or
// x * y if the source `has_products`.
#pragma once

#include "samebits/detail/base/any_view.hpp"
#include "samebits/detail/base/views.hpp"
#include "samebits/detail/gpu/primitives.cuh"
#include "samebits/detail/lanes/one_lane.hpp"
#include "samebits/detail/sums/formula/long_sum.hpp"
#include "samebits/detail/sums/formula/statistics_formulas.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

template <class T>
struct term {
  one_lane<T> x;
  one_lane<T> y;
};

/// `matrix_view::row` checks its index, which device code cannot report.
template <class T>
SAMEBITS_DEVICE vector_view<T> row_of(const matrix_view<T>& m, index_t i) {
  return {m.data() + i * m.row_step(), m.cols(), m.col_step()};
}

/// The rows of a matrix.
template <class T>
struct value_source {
  using element = T;
  static constexpr bool has_products = false;
  matrix_view<const T> values;

  struct terms {
    vector_view<const T> x;
    SAMEBITS_DEVICE index_t size() const { return x.size(); }
    SAMEBITS_DEVICE term<T> operator[](index_t k) const { return {{x[k]}, {}}; }
  };
  SAMEBITS_HD index_t lines() const { return values.rows(); }
  SAMEBITS_HD index_t length() const { return values.cols(); }
  SAMEBITS_DEVICE terms line(index_t i) const { return {row_of(values, i)}; }
};

/// Each row of `a` times each row of `b` or, if `paired`, times the same row of `b`.
template <class T>
struct product_source {
  using element = T;
  static constexpr bool has_products = true;
  matrix_view<const T> a;
  matrix_view<const T> b;
  bool paired = false;

  struct terms {
    vector_view<const T> x;
    vector_view<const T> y;
    SAMEBITS_DEVICE index_t size() const { return x.size(); }
    SAMEBITS_DEVICE term<T> operator[](index_t k) const { return {{x[k]}, {y[k]}}; }
  };
  SAMEBITS_HD index_t lines() const { return paired ? a.rows() : a.rows() * b.rows(); }
  SAMEBITS_HD index_t length() const { return a.cols(); }
  SAMEBITS_DEVICE terms line(index_t i) const {
    return {row_of(a, paired ? i : i / b.rows()), row_of(b, paired ? i : i % b.rows())};
  }
};

/// Rows of x - mean, or of x rescaled for a norm; or their squares. Earlier launches leave a scalar for each row.
template <class T, bool Squares>
struct adjusted_source {
  using element = T;
  static constexpr bool has_products = Squares;
  matrix_view<const T> values;
  const T* mean;
  /// Instead of `mean`. If it calls for no rescaling, there are no terms.
  const T* unscaled_squares;

  struct terms {
    vector_view<const T> x;
    one_lane<T> scale;
    one_lane<T> shift;
    SAMEBITS_DEVICE index_t size() const { return x.size(); }
    SAMEBITS_DEVICE term<T> operator[](index_t k) const {
      const one_lane<T> adjusted = fused(one_lane<T>{x[k]}, scale, shift);
      return {adjusted, adjusted};
    }
  };
  SAMEBITS_HD index_t lines() const { return values.rows(); }
  SAMEBITS_HD index_t length() const { return values.cols(); }
  SAMEBITS_DEVICE terms line(index_t i) const {
    const vector_view<const T> x = row_of(values, i);
    if (mean != nullptr) return {x, {1}, negated(one_lane<T>{mean[i]})};
    const int rescaling = statistics::norm_rescaling(unscaled_squares[i]);
    return {{x.data(), rescaling == 0 ? 0 : x.size(), x.step()}, {power_of_two<T>(rescaling)}, {}};
  }
};

/// Each line's sum, or its mean.
template <class T>
struct sum_sink {
  /// The shared memory that `write` needs after a long sum.
  static constexpr index_t room_bytes = 0;

  vector_view<T> out;
  /// Negative for sums.
  index_t count = -1;

  SAMEBITS_DEVICE void write(index_t line, one_lane<T> sum) const {
    out[line] = (count < 0 ? sum : statistics::mean(sum, statistics::count_of<one_lane<T>>(count))).value;
  }
  SAMEBITS_DEVICE void write(index_t line, const long_sum<T>& sum) const {
    out[line] = count == 0 ? from_bits<T>(format<T>::nan) : rounded(sum, greatest(count, 1));
  }
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device
