// The GRU's driver: the loops over groups of rows, layers, chunks of time and steps.
#pragma once

#include "samebits/core/fp_mode.hpp"
#include "samebits/dispatch/gru.hpp"
#include "samebits/ops/arrays.hpp"
#include "samebits/ops/gru_rows.hpp"
#include "samebits/ops/gru_scratch.hpp"
#include "samebits/ops/gru_weights.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

/// A call's data. `output` is empty if only the last state is wanted.
template <class T>
struct gru_data {
  sequence_view<const T> input;
  sequence_view<T> state;
  sequence_view<T> output;
  integers_view lengths;
};

/// Takes one group of rows through the whole network.
template <class T>
class gru_group_run {
 public:
  gru_group_run(isa target, const gru_shape& shape, T* packed, const gru_scratch<T>& scratch, const row_group& rows,
                const gru_data<T>& data)
      : products_(kernels_for<product_kernels<T>>(target)),
        gates_(kernels_for<gru_kernels<T>>(target)),
        shape_(shape),
        packed_(packed),
        scratch_(scratch),
        rows_(rows),
        input_(rows.part_of(data.input)),
        state_(rows.part_of(data.state)),
        output_(data.output.empty() ? data.output : rows.part_of(data.output)),
        chunk_steps_(scratch.chunk_rows / rows.count()) {}

  void run() const {
    const index_t steps = rows_.longest();
    if (shape_.directions == 2 || shape_.layers == 1 || steps <= chunk_steps_) {
      run_layers(0, steps);
    } else {
      // In one direction a chunk can go through every layer, so that no layer's whole output is kept.
      for_each_chunk(steps, shape_.reverse, [&](index_t first, index_t count) { run_layers(first, count); });
    }
    for (index_t t = steps; !output_.empty() && t < output_.steps(); ++t) write_outputs(output_.step(t), 0);
  }

 private:
  template <class Visit>
  void for_each_chunk(index_t steps, bool backwards, Visit visit) const {
    for (index_t done = 0; done < steps; done += chunk_steps_) {
      const index_t count = least(chunk_steps_, steps - done);
      visit(backwards ? steps - done - count : done, count);
    }
  }

  /// Steps [first, first + count) of every layer.
  void run_layers(index_t first, index_t count) const {
    sequence_view<const T> in = input_.slice_steps(first, count);
    for (index_t layer = 0; layer < shape_.layers; ++layer) {
      sequence_view<T> out = output_.empty() ? output_ : output_.slice_steps(first, count);
      if (layer + 1 < shape_.layers)
        out = time_major(scratch_.between[layer % 2], count, rows_.count(), shape_.output());
      for (index_t direction = 0; direction < shape_.directions; ++direction) {
        run_pass(layer * shape_.directions + direction, first, in,
                 out.empty() ? out : out.slice_cols(direction * shape_.hidden, shape_.hidden));
      }
      in = out;
    }
  }

  /// Step 0 of `in` and `out` is step `origin` of the sequence.
  void run_pass(index_t pass, index_t origin, const sequence_view<const T>& in, const sequence_view<T>& out) const {
    const packed_pass<T> weights = pass_of(shape_, packed_, pass);
    const bool backwards = shape_.runs_backwards(pass);
    load_state(pass);
    for_each_chunk(in.steps(), backwards, [&](index_t first, index_t count) {
      const index_t start = backwards ? first + count - 1 : first;
      const index_t stride = backwards ? -1 : 1;
      project_inputs(weights, origin, in, start, stride, count);
      const T* from_input = scratch_.from_input;
      for (index_t i = 0, t = start; i < count; ++i, t += stride) {
        const index_t active = rows_.active_at(origin + t);
        advance(weights, from_input, active);
        if (!out.empty()) write_outputs(out.step(t), active);
        from_input += active * scratch_.row_step;
      }
    });
    store_state(pass);
  }

  /// One product for the active rows of `count` steps, in the order that they will be used.
  void project_inputs(const packed_pass<T>& weights, index_t origin, const sequence_view<const T>& in, index_t start,
                      index_t stride, index_t count) const {
    index_t total = 0;
    for (index_t i = 0, t = start; i < count; ++i, t += stride) {
      const index_t active = rows_.active_at(origin + t);
      for (index_t place = 0; place < active; ++place) {
        scratch_.input_offsets[total++] = t * in.time_step() + rows_.row(place) * in.row_step();
      }
    }
    weights.from_input.apply(products_, {in.data(), total, in.width(), 0, in.col_step()},
                             padded(scratch_.from_input, total, weights.from_input), scratch_.input_offsets);
  }

  matrix_view<T> padded(T* data, index_t rows, const packed_linear<T>& layer) const {
    return {data, rows, layer.padded_outputs(), scratch_.row_step, 1};
  }

  void advance(const packed_pass<T>& weights, const T* from_input, index_t active) const {
    const index_t hidden = shape_.hidden;
    const gru_step<T> step = {
        active,         hidden,          scratch_.row_step, from_input,          scratch_.from_hidden,
        scratch_.gates, scratch_.planes, scratch_.state,    scratch_.reset_state};
    weights.from_state.apply(products_, row_major(step.state, active, hidden),
                             padded(scratch_.from_hidden, active, weights.from_state));
    if (shape_.reset_form == reset::after) return gates_.advance_reset_after(step);
    gates_.reset(step);
    weights.from_reset_state.apply(products_, row_major(step.reset_state, active, hidden),
                                   padded(scratch_.from_hidden + 2 * hidden, active, weights.from_reset_state));
    gates_.advance_reset_before(step);
  }

  /// The states of the first `active` rows, and +0 for the others.
  void write_outputs(const matrix_view<T>& out, index_t active) const {
    const T zero = from_bits<T>(0);
    for (index_t place = 0; place < rows_.count(); ++place) {
      const bool ended = place >= active;
      copy_values<T>(ended ? &zero : scratch_.state + place * shape_.hidden, ended ? 0 : 1, &out(rows_.row(place), 0),
                     out.col_step(), out.cols());
    }
  }

  void load_state(index_t pass) const {
    for (index_t place = 0; place < rows_.count(); ++place) {
      copy_values<T>(&state_(pass, rows_.row(place), 0), state_.col_step(), scratch_.state + place * shape_.hidden, 1,
                     shape_.hidden);
    }
  }

  void store_state(index_t pass) const {
    // A step leaves no other NaN, but a row of length 0 takes none.
    const index_t advanced = rows_.active_at(0);
    if (advanced < rows_.count())
      gates_.make_canonical(scratch_.state + advanced * shape_.hidden, (rows_.count() - advanced) * shape_.hidden);
    for (index_t place = 0; place < rows_.count(); ++place) {
      copy_values<T>(scratch_.state + place * shape_.hidden, 1, &state_(pass, rows_.row(place), 0), state_.col_step(),
                     shape_.hidden);
    }
  }

  const product_kernels<T>& products_;
  const gru_kernels<T>& gates_;
  const gru_shape& shape_;
  T* packed_;
  const gru_scratch<T>& scratch_;
  const row_group& rows_;
  sequence_view<const T> input_;
  sequence_view<T> state_;
  sequence_view<T> output_;
  index_t chunk_steps_;
};

template <class T>
void run_gru(isa target, const gru_shape& shape, T* packed, const gru_scratch<T>& scratch, const gru_data<T>& data) {
  if (data.state.empty()) return;
  const fp_mode_guard mode;
  const index_t batch = data.state.batch();
  for (index_t first = 0; first < batch; first += scratch.group_rows) {
    const row_group rows(data.lengths, data.input.steps(), first, least(scratch.group_rows, batch - first));
    gru_group_run<T>(target, shape, packed, scratch, rows, data).run();
  }
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD
