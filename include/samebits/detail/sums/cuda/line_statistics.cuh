// The mean, variance and norm of each row of a matrix, from sums that stay on the device.
#pragma once

#include "samebits/detail/gpu/items.cuh"
#include "samebits/detail/sums/cuda/exact_sums.cuh"
#include "samebits/detail/sums/cuda/line_sums.cuh"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

template <class T>
struct variance_kernel : item_per_thread {
  const T* deviations;
  const T* squares;
  index_t count;
  index_t correction;
  vector_view<T> out;

  SAMEBITS_HD index_t items() const { return out.size(); }

  SAMEBITS_DEVICE void operator()() const {
    using V = one_lane<T>;
    for_each_item(items(), [&](index_t i) {
      statistics::variance(V{deviations[i]}, V{squares[i]}, statistics::count_of<V>(count),
                           statistics::count_of<V>(count - correction))
          .store(&out[i]);
    });
  }
};

template <class T>
struct norm_kernel : item_per_thread {
  const T* unscaled_squares;
  const T* scaled_squares;
  vector_view<T> out;

  SAMEBITS_HD index_t items() const { return out.size(); }

  SAMEBITS_DEVICE void operator()() const {
    using V = one_lane<T>;
    for_each_item(items(), [&](index_t i) {
      const int rescaling = statistics::norm_rescaling(unscaled_squares[i]);
      statistics::norm(V{rescaling == 0 ? unscaled_squares[i] : scaled_squares[i]}, V{power_of_two<T>(-rescaling)})
          .store(&out[i]);
    });
  }
};

template <class Method, class T>
void find_means(queue& q, Method method, const matrix_view<const T>& x, const vector_view<T>& out) {
  sum_lines(q, method, value_source<T>{x}, {out, x.cols()});
}

template <class Method, class T>
void find_variances(queue& q, Method method, const matrix_view<const T>& x, index_t correction,
                    const vector_view<T>& out) {
  const index_t rows = x.rows();
  const stream_scratch scratch(q, 3 * rows * size_of<T>);
  T* const means = scratch.data<T>();
  T* const deviations = means + rows;
  T* const squares = deviations + rows;
  find_means<Method, T>(q, method, x, {means, rows, 1});
  sum_lines(q, method, adjusted_source<T, false>{x, means, nullptr}, {{deviations, rows, 1}});
  sum_lines(q, method, adjusted_source<T, true>{x, means, nullptr}, {{squares, rows, 1}});
  launch_items(q, variance_kernel<T>{{}, deviations, squares, x.cols(), correction, out});
}

template <class Method, class T>
void find_norms(queue& q, Method method, const matrix_view<const T>& x, const vector_view<T>& out) {
  const index_t rows = x.rows();
  const stream_scratch scratch(q, 2 * rows * size_of<T>);
  T* const unscaled = scratch.data<T>();
  T* const scaled = unscaled + rows;
  sum_lines(q, method, product_source<T>{x, x, true}, {{unscaled, rows, 1}});
  sum_lines(q, method, adjusted_source<T, true>{x, nullptr, unscaled}, {{scaled, rows, 1}});
  launch_items(q, norm_kernel<T>{{}, unscaled, scaled, out});
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device
