// A GRU on the drivers of recurrent networks.
#pragma once

#include "samebits/detail/recurrent/arguments/gru_checks.hpp"
#include "samebits/detail/recurrent/cuda/network_run.cuh"
#include "samebits/detail/recurrent/formula/gru_equations.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

template <class T, class Passes>
void require_weights_on_device(const queue& q, const Passes& passes) {
  for_each_pass<T>(q.call(), passes,
                   [&](index_t /*pass*/, const auto&... weights) { (q.require_on_device(weights), ...); });
}

template <class T, class Passes>
void run_gru(queue& q, const gru_shape& shape, const Passes& passes, const gru_data<T>& data) {
  shape.cell.resets_before() ? run_network<gru_equations::reset_before>(q, shape, passes, data)
                             : run_network<gru_equations::reset_after>(q, shape, passes, data);
}

template <class T>
index_t gru_scratch_bytes(const char* call, const gru_shape& shape, index_t steps, index_t batch) {
  return shape.cell.resets_before() ? ample_scratch_bytes<gru_equations::reset_before, T>(call, shape, steps, batch)
                                    : ample_scratch_bytes<gru_equations::reset_after, T>(call, shape, steps, batch);
}

template <class T, class Passes>
void gru_from_views(queue q, const Passes& layers, const gru_data<T>& data, bool has_output,
                    const gru_forward_options& options) {
  const auto& passes = as_passes<T>(layers);
  require_on_host(q, options.lengths);
  const gru_shape shape = check_gru_forward<T>(passes, data, has_output, options);
  require_weights_on_device<T>(q, passes);
  run_gru(q, shape, passes, data);
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device
