// Sums and statistics along any axes of a tensor.
#pragma once

#include "samebits/detail/layouts/arguments.hpp"
#include "samebits/detail/layouts/cuda/stand_in.cuh"
#include "samebits/detail/sums/cuda/line_statistics.cuh"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

/// The values along some axes, as the rows of a matrix.
template <class T>
struct lines_along : stand_in<const T> {
  lines_along(queue& q, const tensor_view<const T>& x, std::uint32_t axes)
      : stand_in<const T>(q, with_axes_last(x, axes), axis_runs{0, x.rank() - __builtin_popcount(axes)}) {}
};

/// Calls `reduce(lines, results)` with a matrix and a vector.
template <class T, class Reduce>
void reduce_lines(queue& q, const tensor_view<const T>& x, std::uint32_t axes, const tensor_view<T>& out,
                  Reduce reduce) {
  if (out.empty()) return;
  const stand_in<T> results(q, out, axis_runs{0, 0});
  const lines_along<T> lines(q, x, axes);
  reduce(lines.matrix(), results.vector());
  results.write_back();
}

/// Unless the method is `exact`, several axes are summed one at a time, from the last. `count` is as for sum_sink.
template <class Method, class T>
// NOLINTNEXTLINE(misc-no-recursion)
void sum_along(queue& q, Method method, const tensor_view<const T>& x, std::uint32_t axes, const tensor_view<T>& out,
               index_t count = -1) {
  std::uint32_t long_axes = 0;
  for (int i = 0; i < x.rank(); ++i) long_axes |= x.size(i) > 1 ? axes & 1U << i : 0;
  if (std::same_as<Method, exact_t> || x.empty() || __builtin_popcount(long_axes) < 2) {
    return reduce_lines(q, x, axes, out, [&](const matrix_view<const T>& lines, const vector_view<T>& results) {
      sum_lines(q, method, value_source<T>{lines}, {results, count});
    });
  }
  const std::uint32_t last = 1U << (31 - __builtin_clz(long_axes));
  const stream_scratch scratch(q, length_along(x, ~last) * size_of<T>);
  index_list shape = {};
  for (int i = 0; i < x.rank(); ++i) shape.append(1U << i == last ? 1 : x.size(i));
  const tensor_view<T> partial(scratch.data<T>(), shape);
  sum_along<Method, T>(q, method, x, last, partial);
  sum_along<Method, T>(q, method, partial, axes, out, count);
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device
