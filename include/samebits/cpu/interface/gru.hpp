// What drivers may ask of the GRU's gate kernels.
#pragma once

#include "samebits/core/index.hpp"

namespace samebits::detail {

/// One step of `rows` rows, in the driver's scratch. Kernels may read a cache line past the end of
/// `from_input` and `from_hidden`.
template <class T>
struct gru_step {
  index_t rows;
  index_t hidden;
  /// The rows of `from_input`, `from_hidden` and `gates` are this far apart.
  index_t row_step;
  /// linear(x) and linear(h). Each row has its reset, update and new parts side by side.
  const T* from_input;
  const T* from_hidden;
  /// r and z.
  T* gates;
  /// Room for 6 * rows * hidden values and 2 lines, if the hidden size is tiny.
  T* planes;
  /// Dense, rows x hidden.
  T* state;
  /// Dense, rows x hidden: r * h.
  T* reset_state;
};

template <class T>
struct gru_kernels {
  /// The whole step, with the reset after the product.
  void (*advance_reset_after)(const gru_step<T>& step);
  /// With the reset before the product: up to `reset_state`, and from the new part of `from_hidden` on.
  void (*reset)(const gru_step<T>& step);
  void (*advance_reset_before)(const gru_step<T>& step);
  void (*make_canonical)(T* values, index_t count);
};

}  // namespace samebits::detail
