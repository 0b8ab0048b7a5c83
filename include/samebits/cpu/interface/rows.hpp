// What drivers may ask of the kernels of the row operations and of attention.
#pragma once

#include "samebits/core/index.hpp"

namespace samebits::detail {

/// Rows with adjacent elements. `y` is `x`, or apart from it.
template <class T>
struct row_task {
  index_t rows;
  index_t cols;
  const T* x;
  index_t x_step;
  T* y;
  index_t y_step;
  /// Room for a row, for the kernels that say that they need it.
  T* spare;
  /// For the norms. Null stands for ones and for zeros.
  const T* weight;
  const T* bias;
  T epsilon;
};

template <class T>
using row_kernel = void (*)(const row_task<T>& task);

template <class T>
struct row_kernels {
  row_kernel<T> softmax;
  /// Needs `spare`.
  row_kernel<T> log_softmax;
  /// Needs `spare`, and writes one value for each row.
  row_kernel<T> logsumexp;
  row_kernel<T> layer_norm;
  row_kernel<T> rms_norm;
  index_t (*argmax)(const T* x, index_t count);

  T (*default_attention_scale)(index_t head_width);
  /// Turns one query's products with its keys into their weights, and returns the sum of those. `bias` may be null.
  T (*attention_weights)(T* products, const T* bias, index_t count, T scale);
  void (*attention_outputs)(T* weighted_sums, index_t count, T sum_of_weights);
  bool (*all_finite)(const T* x, index_t count);
};

}  // namespace samebits::detail
