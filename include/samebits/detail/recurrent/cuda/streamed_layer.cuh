// One step of a recurrent layer in one launch, for a workspace with no room for its sums: both products and the gates.
//
// Where some gates multiply a gated state, that of every unit is needed first, and takes a launch of its own.
#pragma once

#include "samebits/detail/elementwise/cuda/map_elements.cuh"
#include "samebits/detail/recurrent/cuda/layer.cuh"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

enum class step_part : unsigned char { whole, gated_states, rest };

template <class T, class Cell, class Step, step_part Part>
struct streamed_layer_kernel {
  using lines = streamed_lines<T>;
  static constexpr int most_threads = lines::warps * warp_size;
  static constexpr int least_blocks = tuning::streamed_layer_blocks;
  static constexpr int first_gate = Part == step_part::rest ? Step::gating_gates : 0;
  static constexpr int gates = Part == step_part::gated_states ? Step::gating_gates : Step::gates - first_gate;
  /// Those of them that multiply the state itself.
  static constexpr int plain_gates = Part == step_part::rest ? gates - Step::gated_gates : gates;
  static constexpr index_t shared_bytes = 2 * lines::template buffer_size<gates> * size_of<T>;

  recurrent_layer<T, Cell> layer;
  index_t step;

  SAMEBITS_HD index_t row_groups() const { return divide_up(layer.passes[0].batch(), lines::rows); }
  SAMEBITS_HD index_t tasks() const {
    return row_groups() * divide_up(layer.passes[0].hidden(), warp_size) * layer.directions;
  }

  SAMEBITS_DEVICE void operator()() const {
    for (index_t task = block_index(); task < tasks(); task += grid_blocks()) {
      const index_t strip = task / row_groups();
      run(layer.passes[strip % layer.directions], task % row_groups() * lines::rows,
          strip / layer.directions * warp_size);
    }
  }

 private:
  using V = one_lane<T>;
  static constexpr int rows = lines::rows_per_warp;

  SAMEBITS_DEVICE void run(const layer_pass<T, Cell>& pass, index_t first_row, index_t first_unit) const {
    const index_t unit = first_unit + lane_index();
    const auto before = static_cast<int>(step % 2);
    auto from_input = pass.template start_at<gates, rows>(pass.weights.bias_ih, first_gate, unit);
    lines::add(from_input, pass.weight_lines(pass.weights.weight_ih, first_gate, first_unit, warp_size),
               pass.input_lines(first_row, pass.time_of(step)), pass.input.width());
    const auto add_states = [&](auto& sums, int from_gate, int buffer) {
      lines::add(sums, pass.weight_lines(pass.weights.weight_hh, from_gate, first_unit, warp_size),
                 pass.exchange_lines(buffer, first_row), pass.hidden());
    };
    auto from_state = pass.template start_at<plain_gates, rows>(pass.weights.bias_hh, first_gate, unit);
    add_states(from_state, first_gate, before);
    [[maybe_unused]] line_dots<T, Part == step_part::rest ? Step::gated_gates : 1, rows> from_gated_state;
    if constexpr (Part == step_part::rest) {
      from_gated_state =
          pass.template start_at<Step::gated_gates, rows>(pass.weights.bias_hh, first_gate + plain_gates, unit);
      add_states(from_gated_state, first_gate + plain_gates, pass.gated_states);
    }

    SAMEBITS_UNROLL
    for (int r = 0; r < rows; ++r) {
      const index_t row = first_row + warp_index() * rows + r;
      if (row >= pass.batch() || unit >= pass.hidden()) continue;
      unit_sums<T, Step> sums;
      take_gates(sums.input, first_gate, from_input, r);
      take_gates(sums.hidden, first_gate, from_state, r);
      if constexpr (Part == step_part::rest) take_gates(sums.hidden, first_gate + plain_gates, from_gated_state, r);
      finish_unit(pass, sums, row, unit);
    }
  }

  /// The first state passes between launches in `exchange`, where other blocks read it. The others stay in place.
  SAMEBITS_DEVICE void finish_unit(const layer_pass<T, Cell>& pass, const unit_sums<T, Step>& sums, index_t row,
                                   index_t unit) const {
    const auto before = static_cast<int>(step % 2);
    const index_t time = pass.time_of(step);
    const bool is_active = pass.is_active(row, time);
    V states[Cell::states] = {{pass.exchange(before, row, unit)}};
    if constexpr (Part == step_part::gated_states) {
      gated_state_of(sums, is_active, states[0]).store(&pass.exchange(pass.gated_states, row, unit));
    } else {
      pass.load_states(states, row, unit, 1);
      if (is_active) Step::advance(sums.input, sums.hidden, states);
      states[0].store(step + 1 < pass.input.steps() ? &pass.exchange(1 - before, row, unit)
                                                    : &pass.states[0](row, unit));
      pass.store_states(states, row, unit, 1);
      pass.write_output(time, row, unit, is_active, states[0]);
    }
  }
};

template <class Step, step_part Part, class T, class Cell>
void launch_step(const queue& q, const recurrent_layer<T, Cell>& layer, index_t step) {
  const streamed_layer_kernel<T, Cell, Step, Part> kernel = {layer, step};
  q.launch(kernel, {kernel.tasks(), kernel.most_threads, kernel.shared_bytes});
}

template <class Step, class T, class Cell>
void run_streamed(const queue& q, const recurrent_layer<T, Cell>& layer) {
  for (int i = 0; i < layer.directions; ++i)
    copy_canonical(q, layer.passes[i].states[0], layer.passes[i].exchange.step(0));
  for (index_t step = 0; step < layer.passes[0].input.steps(); ++step) {
    if constexpr (Step::gated_gates == 0) {
      launch_step<Step, step_part::whole>(q, layer, step);
    } else {
      launch_step<Step, step_part::gated_states>(q, layer, step);
      launch_step<Step, step_part::rest>(q, layer, step);
    }
  }
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device
