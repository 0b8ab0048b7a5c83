// The GRUs of gru.hpp. `lengths` is in host memory, and is read before the call returns.
#pragma once

#include <initializer_list>
#include <vector>

#include "samebits/detail/base/mixed_types.hpp"
#include "samebits/detail/products/cuda/weight_copies.cuh"
#include "samebits/detail/recurrent/cuda/gru_run.cuh"
#include "samebits/gpu/context.cuh"

namespace samebits::gpu {

struct gru_step_options {
  /// From `prepare`, in place of the context's.
  workspace* scratch = nullptr;
};

struct gru_call_options {
  integers_view lengths = {};
  workspace* scratch = nullptr;
};

/// Holds a copy of its weights, which the constructor waits for. Any context of that device may then call it.
template <detail::real T>
class gru {
 public:
  SAMEBITS_PER_BUILD gru(const context& ctx, const gru_weights<T>& weights, gru_options options = {})
      : gru(ctx, detail::as_passes<T>(weights), options) {}

  template <detail::gru_passes<T> Passes = std::initializer_list<gru_weights<T>>>
  SAMEBITS_PER_BUILD gru(const context& ctx, const Passes& layers, gru_options options = {})
      : gru("gru", ctx, layers, options) {}

  // There is no move, so no network is ever left without its memory.
  gru(const gru&) = default;
  gru& operator=(const gru&) = default;

  SAMEBITS_INLINE index_t input_size() const { return shape_.input; }
  SAMEBITS_INLINE index_t hidden_size() const { return shape_.cell.hidden; }
  SAMEBITS_INLINE index_t layers() const { return shape_.layers; }
  SAMEBITS_INLINE index_t directions() const { return shape_.directions; }

  SAMEBITS_PER_BUILD void operator()(const context& ctx, sequence_view<const T> input, sequence_view<T> state,
                                     sequence_view<T> output, gru_call_options options = {}) const {
    run("gru", ctx, input, state, &output, options);
  }

  /// For the last state alone.
  SAMEBITS_PER_BUILD void operator()(const context& ctx, sequence_view<const T> input, sequence_view<T> state,
                                     gru_call_options options = {}) const {
    run("gru", ctx, input, state, nullptr, options);
  }

  SAMEBITS_REFUSE_MIXED_WITH(operator(), vector_view<T>, const)

  /// Scratch for calls of up to `max_batch` rows and `max_steps` steps.
  SAMEBITS_PER_BUILD workspace prepare(const context& ctx, detail::any_index max_batch,
                                       detail::any_index max_steps) const {
    return scratch_for("gru::prepare", ctx, max_batch, max_steps);
  }

 private:
  template <detail::real>
  friend class gru_cell;

  template <class Passes>
  SAMEBITS_PER_BUILD gru(const char* call, const context& ctx, const Passes& layers, gru_options options)
      : shape_(detail::check_gru_weights<T>(call, layers, options.bidirectional, options.reverse, options.reset)) {
    const auto q = detail::gpu_access::queue(call, ctx);
    detail::device::require_weights_on_device<T>(q, layers);
    memory_ = detail::device::copy_weights(q, [&](auto& copy) {
      passes_.clear();
      for (const gru_weights<T>& w : layers)
        passes_.push_back({copy(w.weight_ih), copy(w.weight_hh), copy(w.bias_ih), copy(w.bias_hh)});
    });
  }

  SAMEBITS_PER_BUILD workspace scratch_for(const char* call, const context& ctx, index_t max_batch,
                                           index_t max_steps) const {
    const auto q = detail::gpu_access::queue(call, ctx);
    return workspace(detail::device::gru_scratch_bytes<T>(q.call(), shape_, max_steps, max_batch));
  }

  SAMEBITS_PER_BUILD void run(const char* call, const context& ctx, const sequence_view<const T>& input,
                              const sequence_view<T>& state, const sequence_view<T>* output,
                              const gru_call_options& options) const {
    auto q = detail::gpu_access::queue(call, ctx, options.scratch);
    detail::device::require_on_host(q, options.lengths);
    const detail::gru_data<T> data = {
        input, {state}, output == nullptr ? sequence_view<T>() : *output, options.lengths};
    detail::check_network_data(call, shape_, data, output != nullptr);
    q.require_on_device("the network's weight_hh", passes_.front().weight_hh);
    detail::device::run_gru(q, shape_, passes_, data);
  }

  detail::gru_shape shape_;
  std::shared_ptr<void> memory_;
  std::vector<gru_weights<T>> passes_;
};

/// One step at a time.
template <detail::real T>
class gru_cell {
 public:
  SAMEBITS_PER_BUILD gru_cell(const context& ctx, const gru_weights<T>& weights, gru_cell_options options = {})
      : net_("gru_cell", ctx, detail::as_passes<T>(weights), {.reset = options.reset}) {}

  SAMEBITS_INLINE index_t input_size() const { return net_.input_size(); }
  SAMEBITS_INLINE index_t hidden_size() const { return net_.hidden_size(); }

  SAMEBITS_PER_BUILD void step(const context& ctx, matrix_view<const T> input, matrix_view<T> state,
                               gru_step_options options = {}) const {
    const char* const call = "gru_cell::step";
    detail::check_gru_step<T>(call, net_.shape_, input, state);
    net_.run(call, ctx, detail::as_sequence(input), detail::as_sequence(state), nullptr, {.scratch = options.scratch});
  }

  SAMEBITS_REFUSE_MIXED_WITH(step, vector_view<T>, const)

  SAMEBITS_PER_BUILD workspace prepare(const context& ctx, detail::any_index max_batch) const {
    return net_.scratch_for("gru_cell::prepare", ctx, max_batch, 1);
  }

 private:
  gru<T> net_;
};

/// Straight from views, with no copy of the weights.
template <class T, detail::gru_layers<T> Passes = gru_weights<T>>
SAMEBITS_PER_BUILD void gru_forward(const context& ctx, detail::sequence_in<T> input, const Passes& layers,
                                    sequence_view<T> state, std::type_identity_t<sequence_view<T>> output,
                                    gru_forward_options options = {}) {
  detail::device::gru_from_views<T>(detail::gpu_access::queue("gru_forward", ctx), layers,
                                    {input, {state}, output, options.lengths}, true, options);
}

template <class T, detail::gru_layers<T> Passes = gru_weights<T>>
SAMEBITS_PER_BUILD void gru_forward(const context& ctx, detail::sequence_in<T> input, const Passes& layers,
                                    sequence_view<T> state, gru_forward_options options = {}) {
  detail::device::gru_from_views<T>(detail::gpu_access::queue("gru_forward", ctx), layers,
                                    {input, {state}, {}, options.lengths}, false, options);
}

SAMEBITS_REFUSE_MIXED_TYPES(gru_forward)

}  // namespace samebits::gpu
