// The LSTMs of lstm.hpp. `lengths` is in host memory, and is read before the call returns.
#pragma once

#include <initializer_list>
#include <vector>

#include "samebits/detail/base/mixed_types.hpp"
#include "samebits/detail/products/cuda/weight_copies.cuh"
#include "samebits/detail/recurrent/cuda/lstm_run.cuh"
#include "samebits/gpu/context.cuh"

namespace samebits::gpu {

struct lstm_step_options {
  /// From `prepare`, in place of the context's.
  workspace* scratch = nullptr;
};

struct lstm_call_options {
  integers_view lengths = {};
  workspace* scratch = nullptr;
};

/// Holds a copy of its weights, which the constructor waits for. Any context of that device may then call it.
template <detail::real T>
class lstm {
 public:
  SAMEBITS_PER_BUILD lstm(const context& ctx, const lstm_weights<T>& weights, lstm_options options = {})
      : lstm(ctx, detail::as_range<lstm_weights<T>>(weights), options) {}

  template <detail::lstm_passes<T> Passes = std::initializer_list<lstm_weights<T>>>
  SAMEBITS_PER_BUILD lstm(const context& ctx, const Passes& layers, lstm_options options = {})
      : lstm("lstm", ctx, layers, options) {}

  // There is no move, so no network is ever left without its memory.
  lstm(const lstm&) = default;
  lstm& operator=(const lstm&) = default;

  SAMEBITS_INLINE index_t input_size() const { return shape_.input; }
  SAMEBITS_INLINE index_t hidden_size() const { return shape_.cell.hidden; }
  SAMEBITS_INLINE index_t state_size() const { return shape_.pass_output(); }
  SAMEBITS_INLINE index_t layers() const { return shape_.layers; }
  SAMEBITS_INLINE index_t directions() const { return shape_.directions; }

  SAMEBITS_PER_BUILD void operator()(const context& ctx, sequence_view<const T> input, sequence_view<T> state,
                                     sequence_view<T> cell_state, sequence_view<T> output,
                                     lstm_call_options options = {}) const {
    run("lstm", ctx, {input, {state, cell_state}, output, options.lengths}, true, options.scratch);
  }

  /// For the last states alone.
  SAMEBITS_PER_BUILD void operator()(const context& ctx, sequence_view<const T> input, sequence_view<T> state,
                                     sequence_view<T> cell_state, lstm_call_options options = {}) const {
    run("lstm", ctx, {input, {state, cell_state}, {}, options.lengths}, false, options.scratch);
  }

  SAMEBITS_REFUSE_MIXED_WITH(operator(), vector_view<T>, const)

  /// Scratch for calls of up to `max_batch` rows and `max_steps` steps.
  SAMEBITS_PER_BUILD workspace prepare(const context& ctx, detail::any_index max_batch,
                                       detail::any_index max_steps) const {
    return scratch_for("lstm::prepare", ctx, max_batch, max_steps);
  }

 private:
  template <detail::real>
  friend class lstm_cell;

  template <class Passes>
  SAMEBITS_PER_BUILD lstm(const char* call, const context& ctx, const Passes& layers, lstm_options options)
      : shape_(detail::check_lstm_weights<T>(call, layers, options.bidirectional, options.reverse)) {
    const auto q = detail::gpu_access::queue(call, ctx);
    detail::device::require_lstm_on_device<T>(q, layers);
    memory_ = detail::device::copy_weights(q, [&](auto& copy) {
      passes_.clear();
      for (const lstm_weights<T>& w : layers)
        passes_.push_back({copy(w.weight_ih), copy(w.weight_hh), copy(w.bias_ih), copy(w.bias_hh), copy(w.weight_hr)});
    });
  }

  SAMEBITS_PER_BUILD workspace scratch_for(const char* call, const context& ctx, index_t max_batch,
                                           index_t max_steps) const {
    const auto q = detail::gpu_access::queue(call, ctx);
    return workspace(detail::device::lstm_scratch_bytes<T>(q.call(), shape_, max_steps, max_batch));
  }

  SAMEBITS_PER_BUILD void run(const char* call, const context& ctx, const detail::lstm_data<T>& data, bool has_output,
                              const workspace* scratch) const {
    auto q = detail::gpu_access::queue(call, ctx, scratch);
    detail::device::require_on_host(q, data.lengths);
    detail::check_lstm_data(call, shape_, data, has_output);
    q.require_on_device("the network's weight_hh", passes_.front().weight_hh);
    detail::device::run_lstm(q, shape_, passes_, data);
  }

  detail::lstm_shape shape_;
  std::shared_ptr<void> memory_;
  std::vector<lstm_weights<T>> passes_;
};

/// One step at a time.
template <detail::real T>
class lstm_cell {
 public:
  SAMEBITS_PER_BUILD lstm_cell(const context& ctx, const lstm_weights<T>& weights)
      : net_("lstm_cell", ctx, detail::as_range<lstm_weights<T>>(weights), {}) {}

  SAMEBITS_INLINE index_t input_size() const { return net_.input_size(); }
  SAMEBITS_INLINE index_t hidden_size() const { return net_.hidden_size(); }
  SAMEBITS_INLINE index_t state_size() const { return net_.state_size(); }

  SAMEBITS_PER_BUILD void step(const context& ctx, matrix_view<const T> input, matrix_view<T> state,
                               matrix_view<T> cell_state, lstm_step_options options = {}) const {
    const char* const call = "lstm_cell::step";
    detail::check_lstm_step<T>(call, net_.shape_, input, state, cell_state);
    net_.run(call, ctx,
             {detail::as_sequence(input), {detail::as_sequence(state), detail::as_sequence(cell_state)}, {}, {}}, false,
             options.scratch);
  }

  SAMEBITS_REFUSE_MIXED_WITH(step, vector_view<T>, const)

  SAMEBITS_PER_BUILD workspace prepare(const context& ctx, detail::any_index max_batch) const {
    return net_.scratch_for("lstm_cell::prepare", ctx, max_batch, 1);
  }

 private:
  lstm<T> net_;
};

/// Straight from views, with no copy of the weights.
template <class T, detail::lstm_layers<T> Passes = lstm_weights<T>>
SAMEBITS_PER_BUILD void lstm_forward(const context& ctx, detail::sequence_in<T> input, const Passes& layers,
                                     sequence_view<T> state, std::type_identity_t<sequence_view<T>> cell_state,
                                     std::type_identity_t<sequence_view<T>> output, lstm_forward_options options = {}) {
  detail::device::lstm_from_views<T>(detail::gpu_access::queue("lstm_forward", ctx), layers,
                                     {input, {state, cell_state}, output, options.lengths}, true, options);
}

template <class T, detail::lstm_layers<T> Passes = lstm_weights<T>>
SAMEBITS_PER_BUILD void lstm_forward(const context& ctx, detail::sequence_in<T> input, const Passes& layers,
                                     sequence_view<T> state, std::type_identity_t<sequence_view<T>> cell_state,
                                     lstm_forward_options options = {}) {
  detail::device::lstm_from_views<T>(detail::gpu_access::queue("lstm_forward", ctx), layers,
                                     {input, {state, cell_state}, {}, options.lengths}, false, options);
}

SAMEBITS_REFUSE_MIXED_TYPES(lstm_forward)

}  // namespace samebits::gpu
