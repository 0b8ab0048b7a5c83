// One step of a GRU's layer in one launch, for weights that do not fit on the chip: both products and the gates.
//
// With the reset before the product, all units' reset states are needed first, and they take a launch of their own.
#pragma once

#include "samebits/cuda/elementwise.cuh"
#include "samebits/cuda/gru_layer.cuh"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

enum class step_part : unsigned char { whole, reset_states, rest };

template <class T, step_part Part>
struct streamed_gru_kernel {
  using lines = streamed_lines<T>;
  static constexpr int most_threads = lines::warps * warp_size;
  static constexpr int least_blocks = 2;
  static constexpr int first_gate = Part == step_part::rest ? update_gate : reset_gate;
  static constexpr int gates = Part == step_part::reset_states ? 1 : 3 - first_gate;
  static constexpr index_t shared_bytes = 2 * lines::template buffer_size<gates> * size_of<T>;

  gru_layer<T> layer;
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

  SAMEBITS_DEVICE void run(const gru_pass<T>& pass, index_t first_row, index_t first_unit) const {
    const index_t unit = first_unit + lane_index();
    const auto before = static_cast<int>(step % 2);
    auto gi = pass.template start_at<gates, rows>(pass.weights.bias_ih, first_gate, unit);
    lines::add(gi, pass.weight_lines(pass.weights.weight_ih, first_gate, first_unit, warp_size),
               pass.input_lines(first_row, step), pass.input.width());
    const auto add_states = [&](auto& sums, int from_gate, int buffer) {
      lines::add(sums, pass.weight_lines(pass.weights.weight_hh, from_gate, first_unit, warp_size),
                 pass.exchange_lines(buffer, first_row), pass.hidden());
    };
    constexpr int state_gates = Part == step_part::whole ? 3 : 1;
    auto gh = pass.template start_at<state_gates, rows>(pass.weights.bias_hh, first_gate, unit);
    add_states(gh, first_gate, before);
    auto gh_new = pass.template start_at<1, rows>(pass.weights.bias_hh, new_gate, unit);
    if constexpr (Part == step_part::rest) add_states(gh_new, new_gate, pass.reset_states);

    SAMEBITS_UNROLL
    for (int r = 0; r < rows; ++r) {
      const index_t row = first_row + warp_index() * rows + r;
      if (row >= pass.batch() || unit >= pass.hidden()) continue;
      const index_t time = pass.time_of(row, step);
      V h = {pass.exchange(before, row, unit)};
      const V first = time < 0 ? V::zero() : gru_equations::gate(gi.value[0][r], gh.value[0][r]);
      if constexpr (Part == step_part::reset_states) {
        gru_equations::reset_state(first, h).store(&pass.exchange(pass.reset_states, row, unit));
      } else {
        if constexpr (Part == step_part::whole) {
          if (time >= 0)
            h = advanced(reset::after, h, first, gru_equations::gate(gi.value[1][r], gh.value[1][r]), gi.value[2][r],
                         gh.value[2][r]);
        } else {
          if (time >= 0) h = advanced(reset::before, h, V::zero(), first, gi.value[1][r], gh_new.value[0][r]);
        }
        h.store(step + 1 < pass.input.steps() ? &pass.exchange(1 - before, row, unit) : &pass.state(row, unit));
        pass.write_output(row, unit, step, time, h);
      }
    }
  }
};

template <step_part Part, class T>
void launch_step(const queue& q, const gru_layer<T>& layer, index_t step) {
  const streamed_gru_kernel<T, Part> kernel = {layer, step};
  q.launch(kernel, {kernel.tasks(), kernel.most_threads, kernel.shared_bytes});
}

template <class T>
void run_streamed(const queue& q, const gru_layer<T>& layer) {
  for (int i = 0; i < layer.directions; ++i) copy_canonical(q, layer.passes[i].state, layer.passes[i].exchange.step(0));
  for (index_t step = 0; step < layer.passes[0].input.steps(); ++step) {
    if (layer.reset_form == reset::after) {
      launch_step<step_part::whole>(q, layer, step);
    } else {
      launch_step<step_part::reset_states>(q, layer, step);
      launch_step<step_part::rest>(q, layer, step);
    }
  }
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device
