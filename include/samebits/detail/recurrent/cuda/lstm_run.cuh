// An LSTM on the drivers of recurrent networks.
#pragma once

#include "samebits/detail/recurrent/arguments/lstm_checks.hpp"
#include "samebits/detail/recurrent/cuda/network_run.cuh"
#include "samebits/detail/recurrent/cuda/projected_layer.cuh"
#include "samebits/detail/recurrent/formula/lstm_equations.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

template <class T, class Passes>
void require_lstm_on_device(const queue& q, const Passes& passes) {
  for_each_lstm_pass<T>(q.call(), passes,
                        [&](index_t /*pass*/, const auto&... weights) { (q.require_on_device(weights), ...); });
}

/// There is no streamed form, whose four gates would need more shared memory than some devices have.
template <class T, class Passes>
void run_lstm(queue& q, const lstm_shape& shape, const Passes& passes, const lstm_data<T>& data) {
  using step = lstm_equations::unit_step;
  run_layers(q, shape, passes, data, [&](const layer_sizes& sizes, auto run_all) {
    if (shape.cell.projects()) {
      const projected_layers<T, step> projected(q, sizes, shape.cell.hidden);
      return run_all([&](const auto& layer) { projected.run(layer); });
    }
    const hoisted_layers<T, step> hoisted(q, sizes, data.input);
    hoisted.require_room();
    run_all([&](const auto& layer) { hoisted.run(layer); });
  });
}

template <class T>
index_t lstm_scratch_bytes(const char* call, const lstm_shape& shape, index_t steps, index_t batch) {
  using step = lstm_equations::unit_step;
  if (!shape.cell.projects()) return ample_scratch_bytes<step, T>(call, shape, steps, batch);
  // The sums have the hidden size, which may be far above that of the state.
  lstm_shape unprojected = shape;
  unprojected.cell.projection = 0;
  network_scratch<T>::bytes(call, unprojected, steps, batch);
  const index_t needed = network_scratch<T>::bytes(call, shape, steps, batch);
  return needed + projected_layers<T, step>::ample_bytes({shape.pass_output(), batch, steps, shape.directions},
                                                         shape.cell.hidden);
}

template <class T, class Passes>
void lstm_from_views(queue q, const Passes& layers, const lstm_data<T>& data, bool has_output,
                     const lstm_forward_options& options) {
  const auto& passes = as_range<lstm_weights<T>>(layers);
  require_on_host(q, options.lengths);
  const lstm_shape shape = check_lstm_forward<T>(q.call(), passes, data, has_output, options);
  require_lstm_on_device<T>(q, passes);
  run_lstm(q, shape, passes, data);
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device
