// What drivers may ask of the optimisers' kernels.
#pragma once

#include "samebits/core/optimizer_options.hpp"

namespace samebits::detail {

template <class T>
struct update_arrays {
  index_t count;
  const T* gradient;
  /// The weights, and two states, which are null if the optimiser lacks them.
  T* changed[3];
};

template <class T>
struct optimizer_kernels {
  void (*sgd)(const update_arrays<T>& arrays, const sgd_options& options);
  void (*adam)(const update_arrays<T>& arrays, const adam_options& options, index_t step, bool decoupled);
  T (*clipping_factor)(T norm, double most);
};

}  // namespace samebits::detail
