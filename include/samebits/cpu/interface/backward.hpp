// What drivers may ask of the kernels of the backward passes and the losses. All work on arrays.
#pragma once

#include "samebits/core/index.hpp"

namespace samebits::detail {

/// As function_kernels::apply.
template <class T>
using array_kernel = void (*)(const T* const* in, T* out, index_t count);

/// One row of a norm.
template <class T>
struct norm_row {
  index_t count;
  const T* x;
  const T* dy;
  /// Null for ones.
  const T* weight;
  T epsilon;
  /// layer_norm, and not rms_norm.
  bool centred;
  T* normalized;
  T* dx;
};

template <class T>
struct backward_kernels {
  /// The inputs are x, or the forward result where that suffices, and dy.
  array_kernel<T> tanh, sigmoid, relu, gelu, gelu_tanh, silu;
  /// For one row. `out` is apart from the inputs.
  array_kernel<T> softmax, log_softmax;
  void (*norm)(const norm_row<T>& row);
  /// These return the row's loss.
  T (*cross_entropy)(const T* logits, index_t label, T* dx, index_t count, index_t global_count);
  T (*squared_error)(const T* y, const T* target, T* dy, index_t count, index_t global_count);
};

/// Rows of one step of a GRU that is recorded. Each array is dense, with the given number of values for each row.
template <class T>
struct taped_step {
  index_t rows;
  index_t hidden;
  /// 3 hidden: linear(x), which r, z and n replace.
  T* gates;
  /// The new part of linear(h), or with the reset before the product, r * h.
  T* kept;
  /// The state before the step.
  T* previous;
};

/// `from_state` has 3 hidden values for each row, as have `d_input` and `d_hidden`, the gradients of linear(x) and
/// linear(h). `d_state` has the new state's gradient, and is left with the part of the old one's that passes no gate.
template <class T>
struct gru_tape_kernels {
  void (*open_gates)(const taped_step<T>& step, const T* from_state, bool reset_before);
  void (*advance)(const taped_step<T>& step, const T* from_state, bool reset_before, T* state);
  /// With the reset before the product, it leaves out r's part and `d_hidden`.
  void (*step_back)(const taped_step<T>& step, bool reset_before, T* d_state, T* d_input, T* d_hidden);
  /// That part, from the gradient of r * h.
  void (*reset_back)(const taped_step<T>& step, const T* d_reset_state, T* d_state, T* d_input);
};

}  // namespace samebits::detail
