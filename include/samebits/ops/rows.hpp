// The driver of the row operations over views of any strides.
#pragma once

#include "samebits/core/fp_mode.hpp"
#include "samebits/core/scratch.hpp"
#include "samebits/dispatch/rows.hpp"
#include "samebits/ops/arrays.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

template <class T>
struct norm_parameters {
  vector_view<const T> weight = {};
  vector_view<const T> bias = {};
  T epsilon = 0;
};

/// `y` has the shape of `x`, or one column.
template <class T>
void run_rows(isa target, row_kernel<T> row_kernels<T>::* operation, const sequence_view<const T>& x,
              const sequence_view<T>& y, const norm_parameters<T>& norm = {}) {
  if (y.empty()) return;
  const row_kernel<T> kernel = kernels_for<row_kernels<T>>(target).*operation;
  const index_t n = x.width();
  const bool adjacent = x.col_step() == 1 && y.col_step() == 1 && n > 0;
  const bool needs_spare = operation == &row_kernels<T>::log_softmax || operation == &row_kernels<T>::logsumexp;
  const index_t row_size = round_up(n + 1, line_bytes);
  const thread_scratch scratch(
      adjacent && !needs_spare && norm.weight.step() == 1 && norm.bias.step() == 1 ? 0 : 4 * row_size * size_of<T>);
  carver pieces(scratch.data());
  const auto as_array = [&](const vector_view<const T>& v) {
    return v.size() == 0 ? nullptr : adjacent_piece(v, 0, n, pieces.take<T>(row_size));
  };
  row_task<T> task = {x.batch(),
                      n,
                      nullptr,
                      x.row_step(),
                      nullptr,
                      y.row_step(),
                      pieces.take<T>(row_size),
                      as_array(norm.weight),
                      as_array(norm.bias),
                      norm.epsilon};
  T* const copy = pieces.take<T>(row_size);
  const fp_mode_guard mode;
  for (index_t t = 0; t < x.steps(); ++t) {
    if (adjacent) {
      task.x = &x(t, 0, 0);
      task.y = &y(t, 0, 0);
      kernel(task);
      continue;
    }
    task.rows = 1;
    task.x = task.y = copy;
    for (index_t i = 0; i < x.batch(); ++i) {
      if (n > 0) copy_values<T>(&x(t, i, 0), x.col_step(), copy, 1, n);
      kernel(task);
      copy_values<T>(copy, 1, &y(t, i, 0), y.col_step(), y.width());
    }
  }
}

/// The rows must not be empty.
template <class T, class Integer>
void run_argmax(isa target, const matrix_view<const T>& x, const vector_view<Integer>& out) {
  const auto& kernels = kernels_for<row_kernels<T>>(target);
  const thread_scratch scratch(x.col_step() == 1 ? 0 : x.cols() * size_of<T>);
  const fp_mode_guard mode;
  for (index_t i = 0; i < x.rows(); ++i) {
    out[i] = static_cast<Integer>(
        kernels.argmax(adjacent_piece(x.row(i), 0, x.cols(), static_cast<T*>(scratch.data())), x.cols()));
  }
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD
