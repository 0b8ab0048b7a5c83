// The LSTM's equations, between its functions. The gates are i, f, g and o, and `squashed` is tanh of the new cell
// state.
#pragma once

#include "samebits/detail/elementwise/formula/functions/sigmoid.hpp"
#include "samebits/detail/elementwise/formula/functions/tanh.hpp"
#include "samebits/detail/lanes/signs.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD::lstm_equations {

/// What a gate's function is applied to, from its parts of linear(x) and linear(h).
template <class V>
SAMEBITS_HD V joined(V input, V hidden) {
  return input + hidden;
}

template <class V>
SAMEBITS_HD V next_cell_state(V i, V f, V g, V c) {
  return canonical(fused(f, c, i * g));
}

/// The next state, or what is projected to give it.
template <class V>
SAMEBITS_HD V cell_output(V o, V squashed) {
  return canonical(o * squashed);
}

/// One unit's whole step, for the GPU's kernels: see cuda/layer.cuh. The states are the output and the cell state.
struct unit_step {
  static constexpr int gates = 4;
  static constexpr int gating_gates = 0;
  static constexpr int gated_gates = 0;

  template <class V>
  SAMEBITS_HD static void advance(const V* input, const V* hidden, V* states) {
    const auto gate = [&](int g) { return sigmoid_function::apply(joined(input[g], hidden[g])); };
    states[1] = next_cell_state(gate(0), gate(1), tanh_function::apply(joined(input[2], hidden[2])), states[1]);
    states[0] = cell_output(gate(3), tanh_function::apply(states[1]));
  }
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD::lstm_equations
