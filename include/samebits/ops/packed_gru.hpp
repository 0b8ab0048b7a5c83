// The memory of a GRU call: packed weights and scratch, whoever owns them.
#pragma once

#include "samebits/context.hpp"
#include "samebits/core/gru_checks.hpp"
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
        weights_(packed_size_before<T>(shape, shape.passes())) {
    pack_gru<T>(best_isa(), shape, passes, weights_.data());
  }

  SAMEBITS_PER_BUILD workspace prepare(const char* call, index_t max_batch, index_t max_steps, bool single_step) const {
    // The limit keeps the size in bytes far from overflow.
    constexpr index_t most_steps = index_t{1} << 32;
    if (max_batch < 0 || max_steps < 0 || max_steps > most_steps) {
      refuse(call,
             "max_batch is %" PRId64 " and max_steps is %" PRId64
             ", but neither may be negative, nor max_steps above 2^32",
             max_batch, max_steps);
    }
    return workspace_access::make(gru_scratch<T>(shape, max_batch, max_steps, single_step, nullptr).bytes, max_batch,
                                  max_steps);
  }

  SAMEBITS_PER_BUILD void run(const char* call, const context& ctx, const gru_data<T>& data, bool single_step,
                              workspace* space) const {
    const index_t batch = data.input.batch();
    const index_t steps = data.input.steps();
    const index_t bytes = gru_scratch<T>(shape, batch, steps, single_step, nullptr).bytes;
    const thread_scratch borrowed(space == nullptr ? bytes : 0);
    void* const memory =
        space == nullptr ? borrowed.data() : workspace_access::claim(call, *space, bytes, batch, steps);
    run_gru<T>(ctx.target(), shape, weights_.data(), {shape, batch, steps, single_step, memory}, data);
  }

  gru_shape shape;

 private:
  shared_buffer<T> weights_;
};

/// One set of weights, as a range.
template <class T>
struct single_pass {
  gru_weights<T> weights[1];
};

inline namespace SAMEBITS_BUILD {

/// Packs the weights into scratch, for this call alone.
template <class T, class Passes>
void run_gru_from_views(isa target, const gru_shape& shape, const Passes& passes, const gru_data<T>& data) {
  const index_t batch = data.input.batch();
  const index_t steps = data.input.steps();
  const index_t bytes = gru_scratch<T>(shape, batch, steps, false, nullptr).bytes;
  const thread_scratch borrowed(bytes + packed_size_before<T>(shape, shape.passes()) * size_of<T>);
  T* const packed = static_cast<T*>(borrowed.data()) + bytes / size_of<T>;
  pack_gru<T>(target, shape, passes, packed);
  run_gru<T>(target, shape, packed, {shape, batch, steps, false, borrowed.data()}, data);
}

}  // namespace SAMEBITS_BUILD
}  // namespace samebits::detail
