// The GRU's driver: the loops over groups of rows, layers, chunks of time and steps.
#pragma once

#include "samebits/dispatch/gru.hpp"
#include "samebits/ops/arrays.hpp"
#include "samebits/ops/gru_rows.hpp"
#include "samebits/ops/gru_scratch.hpp"
#include "samebits/ops/packed_pass.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

/// A call's data. `output` is empty if only the last state is wanted.
template <class T>
struct gru_data {
  sequence_view<const T> input;
  sequence_view<T> state;
  sequence_view<T> output;
  integers_view lengths;
};

template <class T>
SAMEBITS_INLINE bool is_fused(const gru_shape& shape) {
  return shape.reset_form == reset::after && shape.hidden <= fused_hidden<T>;
}

/// Takes one group of rows through the whole network.
template <class T>
class gru_group_run {
 public:
  gru_group_run(const team& threads, const gru_shape& shape, T* packed, const gru_scratch<T>& scratch,
                const row_group& rows, const gru_data<T>& data)
      : threads_(threads),
        gates_(kernels_for<gru_kernels<T>>(threads.target())),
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
      if (rows_.count() == 1 && is_fused<T>(shape_) && (out.empty() || out.col_step() == 1)) {
        return gates_.run_row({shape_.hidden, weights.from_state.padded_outputs(), weights.from_state.data,
                               scratch_.state, count, scratch_.from_input, scratch_.row_step,
                               out.empty() ? nullptr : &out(start, 0, 0), stride * out.time_step()});
      }
      const T* from_input = scratch_.from_input;
      for (index_t i = 0, t = start; i < count; ++i, t += stride) {
        const index_t active = rows_.active_at(origin + t);
        advance(weights, from_input, active, i % 2 == 1);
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
    weights.from_input.apply(threads_, {in.data(), total, in.width(), 0, in.col_step()},
                             padded(scratch_.from_input, total, weights.from_input), scratch_.input_offsets);
  }

  matrix_view<T> padded(T* data, index_t rows, const packed_linear<T>& layer) const {
    return {data, rows, layer.padded_outputs(), scratch_.row_step, 1};
  }

  /// Steps take the weights forwards and backwards in turn, so each starts with what the cache still holds.
  void advance(const packed_pass<T>& weights, const T* from_input, index_t active, bool backwards) const {
    const index_t hidden = shape_.hidden;
    const gru_step<T> step = {active,          hidden,         scratch_.row_step,   from_input, scratch_.from_hidden,
                              scratch_.planes, scratch_.state, scratch_.reset_state};
    weights.from_state.apply(threads_, row_major(step.state, active, hidden),
                             padded(scratch_.from_hidden, active, weights.from_state), nullptr, backwards);
    if (shape_.reset_form == reset::after) return gates_.advance_reset_after(step);
    gates_.reset(step);
    weights.from_reset_state.apply(threads_, row_major(step.reset_state, active, hidden),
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

  const team& threads_;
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

/// How a call's rows are shared out. Each worker takes groups of rows through the whole network, in scratch of its own.
/// Where there is a single one, its products have the threads.
template <class T>
class gru_run {
 public:
  gru_run(const team& allowed, const gru_shape& shape, index_t batch, index_t steps, bool single_step)
      : shape_(shape),
        batch_(batch),
        steps_(steps),
        single_step_(single_step),
        threads_(allowed.for_work(greatest(batch, tuning::least_product_side), steps, shape.passes(), 3 * shape.hidden,
                                  shape.input + shape.hidden + tuning::function_cost)) {
    carver counted;
    lay_out(counted);
    worker_bytes_ = counted.used();
  }

  index_t workers() const { return greatest(least(threads_.threads(), batch_ / tuning::gru_least_rows), 1); }
  index_t worker_bytes() const { return worker_bytes_; }
  void start_threads() const { threads_.reserve(); }

  /// `memory` has room for `workers` times `worker_bytes()`.
  void run(T* packed, const gru_data<T>& data, void* memory, index_t workers) const {
    if (data.state.empty()) return;
    const fp_mode_guard mode;
    start_threads();
    const team within = threads_.at_most(workers == 1 ? threads_.threads() : 1);
    const index_t fewest = divide_up(batch_, tuning::gru_group_rows);
    const even_cut groups(batch_, workers == 1 ? fewest : round_up(fewest, workers));
    threads_.at_most(workers).run(groups.parts, [&](index_t group, index_t worker) {
      carver pieces(memory, worker * worker_bytes_);
      const gru_scratch<T> scratch = lay_out(pieces);
      const row_group rows(data.lengths, steps_, groups.first(group), groups.length(group));
      gru_group_run<T>(within, shape_, packed, scratch, rows, data).run();
    });
  }

 private:
  gru_scratch<T> lay_out(carver& pieces) const {
    return {threads_.sizes(), shape_, batch_, steps_, single_step_, pieces};
  }

  const gru_shape& shape_;
  index_t batch_;
  index_t steps_;
  bool single_step_;
  team threads_;
  index_t worker_bytes_;
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD
