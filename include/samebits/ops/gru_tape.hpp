// What a GRU's forward pass keeps for its backward pass, and that forward pass.
#pragma once

#include "samebits/dispatch/backward.hpp"
#include "samebits/ops/gru.hpp"

namespace samebits::detail {

struct tape_shape {
  gru_shape net;
  index_t steps;
  index_t batch;
};

inline namespace SAMEBITS_BUILD {

/// A view of one pass's part. Its arrays are time-major and dense. Past a row's length, what reaches a weight's
/// gradient is +0.
template <class T>
struct taped_pass {
  tape_shape shape;
  bool backwards;
  index_t* lengths;
  /// Shared by the two directions of a layer.
  sequence_view<T> input;
  T *gates, *kept, *previous;
  /// The weights, transposed: of the input, of the state, and with the reset before the product, of r * h.
  packed_linear<T> to_input, to_state, to_reset_state;

  bool reset_before() const { return shape.net.reset_form == reset::before; }
  /// The step that is taken `turn`th.
  index_t time_of(index_t turn) const { return backwards ? shape.steps - 1 - turn : turn; }

  taped_step<T> step(index_t t, index_t first, index_t rows) const {
    const index_t at = (t * shape.batch + first) * shape.net.hidden;
    return {rows, shape.net.hidden, gates + 3 * at, kept + at, previous + at};
  }
};

/// Lays the tape out up to `pass`.
template <class T>
taped_pass<T> lay_out_tape(const tape_shape& shape, index_t pass, carver& pieces) {
  const gru_shape& net = shape.net;
  const index_t rows = shape.steps * shape.batch;
  const index_t apart = net.reset_form == reset::before ? net.hidden : 0;
  const auto layer = [&](index_t inputs, index_t outputs) {
    return packed_linear<T>{pieces.take<T>(packed_linear<T>{nullptr, inputs, outputs}.size()), inputs, outputs};
  };
  taped_pass<T> own = {};
  own.shape = shape;
  own.backwards = net.runs_backwards(pass);
  own.lengths = pieces.take<index_t>(shape.batch);
  for (index_t p = 0; p <= pass; ++p) {
    if (p % net.directions == 0)
      own.input = time_major(pieces.take<T>(rows * net.input_of(p)), shape.steps, shape.batch, net.input_of(p));
    own.gates = pieces.take<T>(3 * rows * net.hidden);
    own.kept = pieces.take<T>(rows * net.hidden);
    own.previous = pieces.take<T>(rows * net.hidden);
    own.to_input = layer(3 * net.hidden, net.input_of(p));
    own.to_state = layer(3 * net.hidden - apart, net.hidden);
    own.to_reset_state = layer(apart, apart);
  }
  return own;
}

template <class T>
taped_pass<T> pass_on_tape(const tape_shape& shape, void* memory, index_t pass) {
  carver pieces(memory);
  return lay_out_tape<T>(shape, pass, pieces);
}

/// Rows are independent, so each thread takes its own through all the steps.
inline even_cut cut_taped_rows(const team& threads, const tape_shape& shape) {
  return {shape.batch, greatest(threads.threads(), divide_up(shape.batch, tuning::gru_group_rows))};
}

inline team taped_team(const team& allowed, const tape_shape& shape) {
  return allowed.for_work(shape.batch, shape.steps, 3 * shape.net.hidden, shape.net.hidden + tuning::function_cost);
}

template <class T>
class gru_recorder {
 public:
  gru_recorder(const team& allowed, const tape_shape& shape, carver& pieces)
      : threads_(taped_team(allowed, shape)),
        shape_(shape),
        packed_(pieces.take<T>(packed_size_before<T>(shape.net, shape.net.passes()))),
        state_(pieces.take<T>(shape.batch * shape.net.hidden)),
        from_state_(pieces.take<T>(3 * shape.batch * shape.net.hidden)) {}

  template <class Passes>
  void run(const Passes& passes, const gru_data<T>& data, void* tape) const {
    if (data.state.empty()) return;
    const fp_mode_guard mode;
    threads_.reserve();
    const gru_shape& net = shape_.net;
    pack_gru<T>(threads_.target(), net, passes, packed_);
    keep_input(pass_on_tape<T>(shape_, tape, 0), data);
    index_t pass = 0;
    for (const gru_weights<T>& weights : passes) {
      const taped_pass<T> own = pass_on_tape<T>(shape_, tape, pass);
      keep_weights(own, weights);
      const bool is_top = pass + net.directions >= net.passes();
      const sequence_view<T> out = is_top ? data.output : pass_on_tape<T>(shape_, tape, pass + net.directions).input;
      run_pass(own, pass_of(net, packed_, pass), data.state.slice_steps(pass, 1),
               out.empty() ? out : out.slice_cols(pass % net.directions * net.hidden, net.hidden));
      ++pass;
    }
  }

 private:
  void keep_input(const taped_pass<T>& first, const gru_data<T>& data) const {
    for (index_t i = 0; i < shape_.batch; ++i) {
      first.lengths[i] = data.lengths.given() ? data.lengths[i] : shape_.steps;
      copy_sequence(data.input.slice_rows(i, 1).slice_steps(0, first.lengths[i]),
                    first.input.slice_rows(i, 1).slice_steps(0, first.lengths[i]));
      for (index_t t = first.lengths[i]; t < shape_.steps; ++t)
        clear_values(&first.input(t, i, 0), first.input.width());
    }
  }

  void keep_weights(const taped_pass<T>& own, const gru_weights<T>& weights) const {
    const auto& kernels = kernels_for<product_kernels<T>>(threads_.target());
    own.to_input.pack(kernels, transposed(weights.weight_ih), {});
    own.to_state.pack(kernels, transposed(weights.weight_hh.slice_rows(0, own.to_state.inputs)), {});
    own.to_reset_state.pack(
        kernels, transposed(weights.weight_hh.slice_rows(own.to_state.inputs, own.to_reset_state.inputs)), {});
  }

  void run_pass(const taped_pass<T>& own, const packed_pass<T>& weights, const sequence_view<T>& state,
                const sequence_view<T>& out) const {
    const index_t hidden = shape_.net.hidden;
    const auto dense = time_major(state_, 1, shape_.batch, hidden);
    copy_sequence<T>(state, dense);
    const even_cut cut = cut_taped_rows(threads_, shape_);
    threads_.run(cut.parts, [&](index_t part, index_t /*worker*/) {
      for (index_t turn = 0; turn < shape_.steps; ++turn)
        advance(own, weights, own.time_of(turn), cut.first(part), cut.length(part), out);
    });
    kernels_for<gru_kernels<T>>(threads_.target()).make_canonical(state_, shape_.batch * hidden);
    copy_sequence<T>(dense, state);
  }

  /// Rows past their length take the step too, and are then put back.
  void advance(const taped_pass<T>& own, const packed_pass<T>& weights, index_t t, index_t first, index_t rows,
               const sequence_view<T>& out) const {
    const auto& kernels = kernels_for<gru_tape_kernels<T>>(threads_.target());
    const team alone = threads_.at_most(1);
    const index_t hidden = shape_.net.hidden;
    const taped_step<T> step = own.step(t, first, rows);
    T* const state = state_ + first * hidden;
    const auto from_state = row_major(from_state_ + 3 * first * hidden, rows, 3 * hidden);
    copy_values<T>(state, 1, step.previous, 1, rows * hidden);
    weights.from_input.apply(alone, own.input.step(t).slice_rows(first, rows), row_major(step.gates, rows, 3 * hidden));
    weights.from_state.apply(alone, row_major(state, rows, hidden),
                             from_state.slice_cols(0, weights.from_state.outputs));
    kernels.open_gates(step, from_state.data(), own.reset_before());
    if (own.reset_before())
      weights.from_reset_state.apply(alone, row_major(step.kept, rows, hidden),
                                     from_state.slice_cols(2 * hidden, hidden));
    kernels.advance(step, from_state.data(), own.reset_before(), state);
    for (index_t i = 0; i < rows; ++i) {
      const bool ended = t >= own.lengths[first + i];
      if (ended) {
        copy_values<T>(step.previous + i * hidden, 1, state + i * hidden, 1, hidden);
        clear_values(step.previous + i * hidden, hidden);
        clear_values(step.kept + i * hidden, hidden);
      }
      if (!out.empty())
        copy_values<T>((ended ? step.previous : state) + i * hidden, 1, &out(t, first + i, 0), out.col_step(), hidden);
    }
  }

  team threads_;
  tape_shape shape_;
  T* packed_;
  T* state_;
  T* from_state_;
};

}  // namespace SAMEBITS_BUILD
}  // namespace samebits::detail
