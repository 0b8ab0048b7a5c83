// One layer of a GRU, as its kernels see it.
#pragma once

#include "samebits/arith/gru_gates.hpp"
#include "samebits/core/gru_shape.hpp"
#include "samebits/cuda/line_products.cuh"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

enum gate : int { reset_gate, update_gate, new_gate };

/// One direction of the layer. Its steps are counted in the order that they are taken.
template <class T>
struct gru_pass {
  using V = one_lane<T>;
  /// Buffers 0 and 1 of `exchange` hold the states before even and odd steps.
  static constexpr int reset_states = 2;

  gru_weights<T> weights;
  bool backwards;
  sequence_view<const T> input;
  matrix_view<T> state;
  /// This pass's columns, or empty.
  sequence_view<T> output;
  /// Null if all rows are whole.
  const index_t* lengths;
  /// Where blocks leave each other their units: 3 x batch x hidden, with rows on packets.
  sequence_view<T> exchange;

  SAMEBITS_HD index_t batch() const { return state.rows(); }
  SAMEBITS_HD index_t hidden() const { return state.cols(); }

  /// The time index of a row's step. Negative past its length, and past the batch.
  SAMEBITS_DEVICE index_t time_of(index_t row, index_t step) const {
    const index_t length = row >= batch() ? 0 : lengths == nullptr ? input.steps() : lengths[row];
    return step >= length ? -1 : backwards ? length - 1 - step : step;
  }

  SAMEBITS_DEVICE auto input_lines(index_t first_row, index_t step) const {
    return lines_from(input.col_step(), [this, first_row, step](int i) -> const T* {
      const index_t t = time_of(first_row + i, step);
      return t < 0 ? nullptr : &input(t, first_row + i, 0);
    });
  }

  SAMEBITS_DEVICE auto exchange_lines(int buffer, index_t first_row) const {
    return lines_from(1, [this, buffer, first_row](int i) -> const T* {
      return first_row + i < batch() ? &exchange(buffer, first_row + i, 0) : nullptr;
    });
  }

  /// `units` rows of the first gate's part of `weight`, then those of the next gate, and so on.
  SAMEBITS_DEVICE auto weight_lines(const matrix_view<const T>& weight, int first_gate, index_t first_unit,
                                    int units) const {
    return lines_from(weight.col_step(), [this, &weight, first_gate, first_unit, units](int i) -> const T* {
      const index_t unit = first_unit + i % units;
      return unit < hidden() ? &weight((first_gate + i / units) * hidden() + unit, 0) : nullptr;
    });
  }

  template <int Gates, int Rows>
  SAMEBITS_DEVICE line_dots<T, Gates, Rows> start_at(const vector_view<const T>& bias, int first_gate,
                                                     index_t unit) const {
    line_dots<T, Gates, Rows> sums;
    if (bias.size() != 0 && unit < hidden())
      sums.update([&](V /*zero*/, int g, int /*row*/) { return V{bias[(first_gate + g) * hidden() + unit]}; });
    return sums;
  }

  /// The steps past a row's length have the time indices that are left.
  SAMEBITS_DEVICE void write_output(index_t row, index_t unit, index_t step, index_t time, V h) const {
    if (!output.empty()) (time < 0 ? V::zero() : h).store(&output(time < 0 ? step : time, row, unit));
  }
};

template <class T>
struct gru_layer {
  gru_pass<T> passes[2];
  int directions;
  reset reset_form;
};

/// One unit's new state. `hidden_new` is the new part of the product with the state, or with the reset state.
template <class V>
SAMEBITS_DEVICE V advanced(reset form, V h, V r, V z, V input_new, V hidden_new) {
  const V candidate = form == reset::after ? gru_equations::candidate_reset_after(r, input_new, hidden_new)
                                           : gru_equations::candidate_reset_before(input_new, hidden_new);
  return gru_equations::next_state(z, h, candidate);
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device
