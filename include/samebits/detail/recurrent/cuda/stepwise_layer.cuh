// The steps of a recurrent layer as matrix products, each with a launch for the gates after it.
//
// That launch also joins the product's blocks of k. Gates that multiply a gated state take a second such pair.
#pragma once

#include <span>

#include "samebits/detail/products/cuda/blocked_product.cuh"
#include "samebits/detail/recurrent/cuda/layer.cuh"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

/// A product with the state, whose blocks of k are yet to be joined.
template <class T>
struct unjoined_product {
  sequence_view<const T> blocks;
  vector_view<const T> bias;

  /// Of `Gates` gates, whose columns lie `hidden` apart.
  template <int Gates>
  SAMEBITS_DEVICE void join(one_lane<T>* sums, index_t row, index_t unit, index_t hidden) const {
    SAMEBITS_UNROLL
    for (int g = 0; g < Gates; ++g) sums[g] = start_of_sum(bias, g * hidden + unit);
    SAMEBITS_UNROLL_BY(4)
    for (index_t block = 0; block < blocks.steps(); ++block) {
      SAMEBITS_UNROLL
      for (int g = 0; g < Gates; ++g)
        sums[g] = finish(blocked_order::join(sums[g], one_lane<T>{blocks(block, row, g * hidden + unit)}));
    }
  }
};

/// A thread takes one unit of one row. With `Gating` it leaves the gated state, and otherwise the next states.
template <class T, class Cell, class Step, bool Gating>
struct gates_kernel {
  static constexpr int most_threads = tuning::gates.threads;
  static constexpr int least_blocks = tuning::gates.blocks;
  static constexpr int plain_gates = Step::gates - Step::gated_gates;

  layer_pass<T, Cell> pass;
  index_t time;
  unjoined_product<T> plain;
  unjoined_product<T> gated;

  SAMEBITS_DEVICE void operator()() const {
    for (index_t place = index_t{block_index()} * most_threads + thread_index(); place < pass.batch() * pass.hidden();
         place += index_t{grid_blocks()} * most_threads) {
      const index_t row = place / pass.hidden();
      run(row, place - row * pass.hidden());
    }
  }

 private:
  SAMEBITS_DEVICE void run(index_t row, index_t unit) const {
    const bool is_active = pass.is_active(row, time);
    unit_sums<T, Step> sums;
    pass.load_input_sums(sums.input, time, row, unit);
    one_lane<T> states[Cell::states];
    pass.load_states(states, row, unit);
    plain.template join<plain_gates>(sums.hidden, row, unit, pass.hidden());
    if constexpr (Gating) {
      gated_state_of(sums, is_active, states[0]).store(&pass.exchange(pass.gated_states, row, unit));
    } else {
      if constexpr (Step::gated_gates > 0)
        gated.template join<Step::gated_gates>(sums.hidden + plain_gates, row, unit, pass.hidden());
      if (is_active) Step::advance(sums.input, sums.hidden, states);
      pass.store_states(states, row, unit);
      pass.write_output(time, row, unit, is_active, states[0]);
    }
  }
};

template <class T, class Step>
class stepwise_plan {
 public:
  stepwise_plan(const device_limits& limits, const layer_sizes& sizes)
      : sizes_(sizes), plain_(plan_for(limits, plain_gates)), gated_(plan_for(limits, Step::gated_gates)) {}

  /// It never falls as the batch grows.
  static index_t scratch_bytes(const layer_sizes& sizes) {
    return part_bytes(sizes, plain_gates) + part_bytes(sizes, Step::gated_gates);
  }

  index_t cycles() const {
    const auto with_gates = [](const product_plan& plan) {
      return plan.cycles + tuning::gate_cycles + (plan.tile < 0 || plan.blocks_at_once > 0 ? 0 : tuning::launch_cycles);
    };
    return sizes_.estimated_steps() * sizes_.directions * (with_gates(plain_) + with_gates(gated_));
  }

  template <class Cell>
  void launch(const queue& q, const recurrent_layer<T, Cell>& layer, void* scratch) const {
    const launch_shape units = {divide_up(sizes_.batch * sizes_.hidden, tuning::gates.threads), tuning::gates.threads};
    for (const layer_pass<T, Cell>& pass : std::span(layer.passes, static_cast<std::size_t>(layer.directions))) {
      for (index_t step = 0; step < pass.input.steps(); ++step) {
        const index_t time = pass.time_of(step);
        const auto plain = multiply_state(q, plain_, pass.states[0], pass.weights, 0, plain_gates, scratch);
        unjoined_product<T> gated = {};
        if constexpr (Step::gated_gates > 0) {
          q.launch(gates_kernel<T, Cell, Step, true>{pass, time, plain, gated}, units);
          gated = multiply_state(q, gated_, pass.exchange.step(pass.gated_states), pass.weights, plain_gates,
                                 Step::gated_gates, static_cast<char*>(scratch) + part_bytes(sizes_, plain_gates));
        }
        q.launch(gates_kernel<T, Cell, Step, false>{pass, time, plain, gated}, units);
      }
    }
  }

 private:
  static constexpr index_t plain_gates = Step::gates - Step::gated_gates;

  static product_size size_for(const layer_sizes& sizes, index_t gates) {
    return {sizes.batch, gates * sizes.hidden, sizes.hidden};
  }

  static index_t part_bytes(const layer_sizes& sizes, index_t gates) {
    const product_size size = size_for(sizes, gates);
    return greatest(size.plane_bytes<T>(), least(size.blocks() * size.plane_bytes<T>(), tuning::most_partial_bytes));
  }

  product_plan plan_for(const device_limits& limits, index_t gates) const {
    if (gates == 0) return {};
    const product_size size = size_for(sizes_, gates);
    const index_t all_blocks = size.blocks() * size.plane_bytes<T>();
    return plan_product<T>(limits, size, all_blocks <= part_bytes(sizes_, gates) ? all_blocks : 0);
  }

  template <class Weights>
  unjoined_product<T> multiply_state(const queue& q, const product_plan& plan, const matrix_view<const T>& state,
                                     const Weights& weights, index_t first_gate, index_t gates, void* scratch) const {
    const product_size size = size_for(sizes_, gates);
    const auto weight = weights.weight_hh.slice_rows(first_gate * sizes_.hidden, size.cols);
    const auto bias =
        weights.bias_hh.size() == 0 ? weights.bias_hh : weights.bias_hh.slice(first_gate * sizes_.hidden, size.cols);
    const sequence_view<T> blocks = planes_in<T>(scratch, greatest(plan.blocks_at_once, 1), size);
    with_tile<T>(plan, [&]<class Shape>(Shape /*shape*/) {
      plan.blocks_at_once > 0 ? multiply_blocks<Shape, T>(q, state, weight, blocks)
                              : multiply_whole<Shape>(q, linear_product<T>(state, weight, bias, blocks.step(0)));
    });
    return {blocks, plan.blocks_at_once > 0 ? bias : vector_view<const T>()};
  }

  layer_sizes sizes_;
  product_plan plain_;
  product_plan gated_;
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device
