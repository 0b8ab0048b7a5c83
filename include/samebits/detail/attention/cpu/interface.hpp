// What drivers may ask of the kernels of attention.
#pragma once

#include "samebits/detail/base/index.hpp"

namespace samebits::detail {

/// From the first key that a query sees to its last.
struct key_range {
  index_t begin;
  index_t end;
  /// Whether some keys between them are hidden.
  bool has_holes;
};

template <class T>
struct attention_kernels {
  T (*default_scale)(index_t head_width);
  /// Turns one query's products with its keys into their weights, and returns the sum of those. `bias` may be null.
  T (*weights)(T* products, const T* bias, index_t count, T scale);
  void (*outputs)(T* weighted_sums, index_t count, T sum_of_weights);
  bool (*all_finite)(const T* x, index_t count);
  /// Of the keys whose bias is not minus infinity.
  key_range (*visible)(const T* bias, index_t count);
};

}  // namespace samebits::detail
