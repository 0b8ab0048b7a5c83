// The driver of a recurrent network's layers.
#pragma once

#include "samebits/detail/gpu/upload.cuh"
#include "samebits/detail/recurrent/cuda/hoisted_layer.cuh"
#include "samebits/detail/recurrent/cuda/streamed_layer.cuh"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

template <class T>
struct network_scratch {
  index_t* lengths;
  sequence_view<T> exchange;
  /// The outputs of even and odd layers below the top.
  sequence_view<T> between[2];

  template <class Cell>
  network_scratch(scratch_layout& pieces, const network_shape<Cell>& shape, index_t steps, index_t batch)
      : lengths(pieces.take<index_t>(batch)) {
    const auto take = [&](index_t planes, index_t width) {
      const index_t step = round_up(width, packet_size<T>);
      return strided(pieces.take<T>(planes * batch * step), planes, batch, width, batch * step, step, 1);
    };
    exchange = take(3 * shape.directions, shape.pass_output());
    for (int i = 0; i < 2; ++i) between[i] = take(i + 1 < shape.layers ? steps : 0, shape.output());
  }

  template <class Cell>
  static index_t bytes(const char* call, const network_shape<Cell>& shape, index_t steps, index_t batch) {
    index_t size = 0;
    if (steps < 0 || batch < 0 || steps > index_t{1} << 52 ||
        __builtin_mul_overflow(shape.layers == 1 ? 1 : steps + 1, batch, &size) ||
        __builtin_mul_overflow(size, shape.output() + 4, &size) || size > index_t{1} << 52)
      refuse(call, "a batch of %" PRId64 " and %" PRId64 " steps is negative or too large", batch, steps);
    scratch_layout counted;
    const network_scratch unused(counted, shape, steps, batch);
    return counted.used();
  }
};

/// With which calls of up to these sizes run at full speed.
template <class Step, class T, class Cell>
index_t ample_scratch_bytes(const char* call, const network_shape<Cell>& shape, index_t steps, index_t batch) {
  const index_t needed = network_scratch<T>::bytes(call, shape, steps, batch);
  const hoisted_scratch<T, Step> hoisted({shape.pass_output(), batch, steps, shape.directions}, shape.input);
  const index_t stretch = hoisted.stretch(steps);
  const product_size inputs = {stretch * batch, hoisted.sum_width, greatest(shape.input, shape.output())};
  const index_t planes = least(inputs.plane_bytes<T>(), tuning::most_partial_bytes) * inputs.blocks();
  return needed + hoisted.bytes(stretch) + (inputs.blocks() > 1 ? least(planes, tuning::most_partial_bytes) : 0);
}

/// `passes` is a range of the cell's weights, in device memory. `with_runner(sizes, run_all)` takes the scratch that
/// its layers need, and then calls `run_all` with a function that runs one.
template <class T, class Cell, class Passes, class WithRunner>
void run_layers(queue& q, const network_shape<Cell>& shape, const Passes& passes, const network_data<T, Cell>& data,
                WithRunner with_runner) {
  const integers_view& lengths = data.lengths;
  sequence_view<const T> input = data.input;
  q.require_on_device("input", input);
  for (int s = 0; s < Cell::states; ++s) q.require_on_device(Cell::state_names[s], data.states[s]);
  q.require_on_device("output", data.output);
  if (data.states[0].empty()) return;
  if (input.steps() == 0) {
    for (const sequence_view<T>& state : data.states) copy_canonical(q, state, state);
    return;
  }

  const stream_scratch memory(q, network_scratch<T>::bytes(q.call(), shape, input.steps(), input.batch()));
  scratch_layout pieces(memory.data());
  const network_scratch<T> scratch(pieces, shape, input.steps(), input.batch());
  with_runner(layer_sizes{shape.pass_output(), input.batch(), input.steps(), shape.directions}, [&](auto run_layer) {
    upload(q, scratch.lengths, lengths.size(), [&](index_t row) { return lengths[row]; });

    recurrent_layer<T, Cell> layer = {{}, static_cast<int>(shape.directions)};
    index_t pass = 0;
    for (const typename Cell::template weights<T>& weights : passes) {
      const index_t level = pass / shape.directions;
      const index_t direction = pass % shape.directions;
      const sequence_view<T>& out = level + 1 == shape.layers ? data.output : scratch.between[level % 2];
      layer.passes[direction] = {
          weights,
          shape.runs_backwards(pass),
          input,
          {},
          out.empty() ? out : out.slice_cols(direction * shape.pass_output(), shape.pass_output()),
          lengths.given() ? scratch.lengths : nullptr,
          scratch.exchange.slice_steps(3 * direction, 3)};
      for (int s = 0; s < Cell::states; ++s) layer.passes[direction].states[s] = data.states[s].step(pass);
      ++pass;
      if (direction + 1 < shape.directions) continue;
      run_layer(layer);
      input = out;
    }
  });
}

struct keep_plan {
  template <class Layers>
  void operator()(Layers& /*layers*/) const {}
};

/// Tests and benchmarks give a `replan`.
template <class Step, class T, class Cell, class Passes, class Replan = keep_plan>
void run_network(queue& q, const network_shape<Cell>& shape, const Passes& passes, const network_data<T, Cell>& data,
                 Replan replan = {}) {
  run_layers(q, shape, passes, data, [&](const layer_sizes& sizes, auto run_all) {
    hoisted_layers<T, Step> hoisted(q, sizes, data.input);
    replan(hoisted);
    run_all([&](const recurrent_layer<T, Cell>& layer) {
      hoisted.fits() ? hoisted.run(layer) : run_streamed<Step>(q, layer);
    });
  });
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device
