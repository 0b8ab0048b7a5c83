// The memory of a GRU call: packed weights and scratch, whoever owns them.
#pragma once

#include "samebits/context.hpp"
#include "samebits/core/gru_arguments.hpp"
#include "samebits/core/workspace.hpp"
#include "samebits/ops/gru.hpp"

namespace samebits::detail {

/// What gru and gru_cell hold.
template <class T>
class packed_gru {
 public:
  template <class Passes>
  SAMEBITS_PER_BUILD packed_gru(const char* call, const Passes& passes, bool bidirectional, bool reverse, reset form)
      : shape(check_gru_weights<T>(call, passes, bidirectional, reverse, form)),
        weights_(packed_size_before<T>(shape, shape.passes())),
        state_offset_(packed_pass<T>(shape, 0, nullptr).from_input.size()),
        fuses_input_(is_fused<T>(shape) && shape.hidden > 0 && shape.input <= blocked_order::depth) {
    pack_gru<T>(best_isa(), shape, passes, weights_.data());
  }

  SAMEBITS_PER_BUILD workspace prepare(const char* call, const context& ctx, index_t max_batch, index_t max_steps,
                                       bool single_step) const {
    // The limit keeps the size in bytes far from overflow.
    constexpr index_t most_steps = index_t{1} << 32;
    if (max_batch < 0 || max_steps < 0 || max_steps > most_steps) {
      refuse(call,
             "max_batch is %" PRId64 " and max_steps is %" PRId64
             ", but neither may be negative, nor max_steps above 2^32",
             max_batch, max_steps);
    }
    const gru_run<T> largest(ctx, shape, max_batch, max_steps, single_step);
    largest.start_threads();
    return workspace_access::make(largest.workers() * largest.worker_bytes(), max_batch, max_steps);
  }

  SAMEBITS_PER_BUILD void run(const char* call, const context& ctx, const gru_data<T>& data, bool single_step,
                              workspace* space) const {
    const index_t batch = data.input.batch();
    const index_t steps = data.input.steps();
    const gru_run<T> plan(ctx, shape, batch, steps, single_step);
    const index_t bytes = plan.worker_bytes();
    if (space == nullptr) {
      const thread_scratch borrowed(plan.workers() * bytes);
      return plan.run(weights_.data(), data, borrowed.data(), plan.workers());
    }
    // A workspace that was prepared for fewer threads serves as many as it has room for.
    void* const memory = workspace_access::claim(call, *space, bytes, batch, steps);
    plan.run(weights_.data(), data, memory, plan.workers() == 1 ? 1 : least(plan.workers(), space->bytes() / bytes));
  }

  /// Does a step of one dense row in the fused kernel, which needs no scratch. False if the cell is too large for that,
  /// or if the workspace was not prepared for a row.
  SAMEBITS_PER_BUILD SAMEBITS_INLINE bool step_fused(const context& ctx, const T* x, T* h,
                                                     const workspace* space) const {
    if (!fuses_input_ || (space != nullptr && !workspace_access::holds(*space, 1, 1))) return false;
    const auto& kernels = kernels_for<gru_kernels<T>>(ctx.target());
    const fp_mode_guard mode;
    kernels.step_row(weights_.data(), x, shape.input, weights_.data() + state_offset_, h, shape.hidden);
    return true;
  }

  gru_shape shape;

 private:
  shared_buffer<T> weights_;
  index_t state_offset_;
  bool fuses_input_;
};

inline namespace SAMEBITS_BUILD {

/// Packs the weights into scratch, for this call alone.
template <class T, class Passes>
void run_gru_from_views(const context& ctx, const gru_shape& shape, const Passes& passes, const gru_data<T>& data) {
  const gru_run<T> plan(ctx, shape, data.input.batch(), data.input.steps(), false);
  const index_t bytes = plan.workers() * plan.worker_bytes();
  const thread_scratch borrowed(bytes + packed_size_before<T>(shape, shape.passes()) * size_of<T>);
  T* const packed = static_cast<T*>(borrowed.data()) + bytes / size_of<T>;
  pack_gru<T>(ctx.target(), shape, passes, packed);
  plan.run(packed, data, borrowed.data(), plan.workers());
}

}  // namespace SAMEBITS_BUILD
}  // namespace samebits::detail
