// The driver of a GRU's layers.
#pragma once

#include "samebits/cuda/resident_gru.cuh"
#include "samebits/cuda/streamed_gru.cuh"
#include "samebits/cuda/upload.cuh"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

template <class T>
struct gru_scratch {
  index_t* lengths;
  sequence_view<T> exchange;
  /// The outputs of even and odd layers below the top.
  sequence_view<T> between[2];

  gru_scratch(carver& pieces, const gru_shape& shape, index_t steps, index_t batch)
      : lengths(pieces.take<index_t>(batch)) {
    const auto take = [&](index_t planes, index_t width) {
      const index_t step = round_up(width, packet_size<T>);
      return strided(pieces.take<T>(planes * batch * step), planes, batch, width, batch * step, step, 1);
    };
    exchange = take(3 * shape.directions, shape.hidden);
    for (int i = 0; i < 2; ++i) between[i] = take(i + 1 < shape.layers ? steps : 0, shape.output());
  }

  static index_t bytes(const char* call, const gru_shape& shape, index_t steps, index_t batch) {
    index_t size = 0;
    if (steps < 0 || batch < 0 || steps > index_t{1} << 52 ||
        __builtin_mul_overflow(shape.layers == 1 ? 1 : steps + 1, batch, &size) ||
        __builtin_mul_overflow(size, shape.output() + 4, &size) || size > index_t{1} << 52)
      refuse(call, "a batch of %" PRId64 " and %" PRId64 " steps is negative or too large", batch, steps);
    carver counted;
    const gru_scratch unused(counted, shape, steps, batch);
    return counted.used();
  }
};

/// `passes` is a range of gru_weights<T> in device memory. `output` may be empty.
template <class T, class Passes>
void run_gru(queue& q, const gru_shape& shape, const Passes& passes, sequence_view<const T> input,
             const sequence_view<T>& state, const sequence_view<T>& output, const integers_view& lengths) {
  q.require_on_device("input", input);
  q.require_on_device("state", state);
  q.require_on_device("output", output);
  if (state.empty()) return;
  if (input.steps() == 0) return copy_canonical(q, state, state);
  const stream_scratch memory(q, gru_scratch<T>::bytes(q.call(), shape, input.steps(), input.batch()));
  carver pieces(memory.data());
  const gru_scratch<T> scratch(pieces, shape, input.steps(), input.batch());
  upload(q, scratch.lengths, lengths.size(), [&](index_t row) { return lengths[row]; });

  gru_layer<T> layer = {{}, static_cast<int>(shape.directions), shape.reset_form};
  index_t pass = 0;
  for (const gru_weights<T>& weights : passes) {
    const index_t level = pass / shape.directions;
    const index_t direction = pass % shape.directions;
    const sequence_view<T>& out = level + 1 == shape.layers ? output : scratch.between[level % 2];
    layer.passes[direction] = {weights,
                               shape.runs_backwards(pass),
                               input,
                               state.step(pass),
                               out.empty() ? out : out.slice_cols(direction * shape.hidden, shape.hidden),
                               lengths.given() ? scratch.lengths : nullptr,
                               scratch.exchange.slice_steps(3 * direction, 3)};
    ++pass;
    if (direction + 1 < shape.directions) continue;
    const resident_plan<T> resident(q.limits(), layer);
    resident.fits() ? resident.launch(q) : run_streamed(q, layer);
    input = out;
  }
}

/// The host reads lengths at once, when queued work may not yet have written managed memory.
inline void require_on_host(const queue& q, const integers_view& lengths) {
  if (lengths.size() > 0 && !q.is_host_memory(lengths.bytes()))
    refuse(q.call(), "lengths is in device or managed memory, but must be in host memory");
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device
