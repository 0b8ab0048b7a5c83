// One layer of a recurrent network, as its kernels see it.
//
// The kernels take a cell whose states all have the hidden size, and whose weights are weight_ih, weight_hh and their
// biases. `Step` is that cell's formula for one unit, from its gates' parts of the two products. It has:
//
//   gates
//   advance(input, hidden, states)
//   gated_gates                      so many last gates multiply a gated state, and not the state itself. If not 0:
//   gating_gates                     the first gates, which that takes, and which `advance` then does not read
//   gated_state(input, hidden, h)
#pragma once

#include "samebits/detail/products/cuda/line_products.cuh"
#include "samebits/detail/recurrent/arguments/network_shape.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

struct layer_sizes {
  index_t hidden;
  index_t batch;
  index_t steps;
  index_t directions;

  /// More would not change a choice, and could overflow an estimate.
  index_t estimated_steps() const { return least(steps, 1000); }
};

template <class T>
SAMEBITS_DEVICE one_lane<T> start_of_sum(const vector_view<const T>& bias, index_t place) {
  return {bias.size() == 0 ? 0 : bias[place]};
}

/// One direction of the layer. All rows go through the times together, and each rests at those past its length.
template <class T, class Cell>
struct layer_pass {
  using V = one_lane<T>;
  /// Buffers 0 and 1 of `exchange` hold the states before even and odd steps.
  static constexpr int gated_states = 2;

  typename Cell::template weights<T> weights;
  bool backwards;
  sequence_view<const T> input;
  matrix_view<T> states[Cell::states];
  /// This pass's columns, or empty.
  sequence_view<T> output;
  /// Null if all rows are whole.
  const index_t* lengths;
  /// Where a launch leaves states for the next: 3 x batch x hidden, with rows on packets.
  sequence_view<T> exchange;
  /// The product with the input, where that was taken beforehand.
  sequence_view<const T> input_sums = {};
  /// The time that `lengths` count before `input` starts.
  index_t first_time = 0;

  SAMEBITS_HD index_t batch() const { return states[0].rows(); }
  SAMEBITS_HD index_t hidden() const { return states[0].cols(); }

  void narrow(index_t first, index_t count) {
    first_time += first;
    input = input.slice_steps(first, count);
    if (!output.empty()) output = output.slice_steps(first, count);
  }

  SAMEBITS_HD index_t time_of(index_t step) const { return backwards ? input.steps() - 1 - step : step; }
  SAMEBITS_DEVICE index_t length_of(index_t row) const {
    return lengths == nullptr ? input.steps() : lengths[row] - first_time;
  }
  SAMEBITS_DEVICE bool is_active(index_t row, index_t time) const { return time < length_of(row); }

  SAMEBITS_DEVICE auto input_lines(index_t first_row, index_t time) const {
    return lines_from(input.col_step(), [this, first_row, time](int i) -> const T* {
      return first_row + i < batch() ? &input(time, first_row + i, 0) : nullptr;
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
    if (unit < hidden())
      sums.update(
          [&](V /*zero*/, int g, int /*row*/) { return start_of_sum(bias, (first_gate + g) * hidden() + unit); });
    return sums;
  }

  template <int Gates>
  SAMEBITS_DEVICE void load_input_sums(V (&sums)[Gates], index_t time, index_t row, index_t unit) const {
    SAMEBITS_UNROLL
    for (int g = 0; g < Gates; ++g) sums[g] = {input_sums(time, row, g * hidden() + unit)};
  }

  /// From state number `first` on.
  SAMEBITS_DEVICE void load_states(V (&values)[Cell::states], index_t row, index_t unit, int first = 0) const {
    SAMEBITS_UNROLL
    for (int s = first; s < Cell::states; ++s) values[s] = canonical(V{states[s](row, unit)});
  }
  SAMEBITS_DEVICE void store_states(const V (&values)[Cell::states], index_t row, index_t unit, int first = 0) const {
    SAMEBITS_UNROLL
    for (int s = first; s < Cell::states; ++s) values[s].store(&states[s](row, unit));
  }

  SAMEBITS_DEVICE void write_output(index_t time, index_t row, index_t unit, bool is_active, V h) const {
    if (!output.empty()) (is_active ? h : V::zero()).store(&output(time, row, unit));
  }
};

template <class T, class Cell>
struct recurrent_layer {
  layer_pass<T, Cell> passes[2];
  int directions;
};

/// One unit's parts of the products with the input and with the state, for one row.
template <class T, class Step>
struct unit_sums {
  one_lane<T> input[Step::gates] = {};
  one_lane<T> hidden[Step::gates] = {};
};

template <class T, class Step>
SAMEBITS_DEVICE one_lane<T> gated_state_of(const unit_sums<T, Step>& sums, bool is_active, one_lane<T> h) {
  return is_active ? Step::gated_state(sums.input, sums.hidden, h) : one_lane<T>::zero();
}

/// Sets the gates of `to` from `first_gate` on.
template <class T, int Gates, int Rows>
SAMEBITS_DEVICE void take_gates(one_lane<T>* to, int first_gate, const line_dots<T, Gates, Rows>& from, int row) {
  SAMEBITS_UNROLL
  for (int g = 0; g < Gates; ++g) to[first_gate + g] = from.value[g][row];
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device
