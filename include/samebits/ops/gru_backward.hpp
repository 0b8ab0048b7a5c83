// Backpropagation through a recorded GRU.
#pragma once

#include "samebits/ops/functions.hpp"
#include "samebits/ops/gru_tape.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

template <class T>
class gru_backward_run {
 public:
  gru_backward_run(const team& allowed, const tape_shape& shape, carver& pieces)
      : threads_(taped_team(allowed, shape)), shape_(shape) {
    const gru_shape& net = shape.net;
    const auto sequence = [&](index_t width) {
      return time_major(pieces.take<T>(shape.steps * shape.batch * width), shape.steps, shape.batch, width);
    };
    d_from_input_ = sequence(3 * net.hidden);
    d_from_state_ = net.reset_form == reset::before ? d_from_input_ : sequence(3 * net.hidden);
    for (T*& each : below_) each = sequence(greatest(net.input, net.layers > 1 ? net.output() : 0)).data();
    d_state_ = pieces.take<T>(shape.batch * net.hidden);
    product_ = pieces.take<T>(shape.batch * net.hidden);
  }

  /// `d_output` and `d_input` may be empty. `accumulate(pass, its tape, the gradient of linear(x), that of linear(h))`
  /// is called for each pass.
  template <class Accumulate>
  void run(void* tape, sequence_view<const T> d_output, const sequence_view<T>& d_state,
           const sequence_view<T>& d_input, Accumulate accumulate) const {
    const fp_mode_guard mode;
    threads_.reserve();
    const gru_shape& net = shape_.net;
    for (index_t layer = net.layers - 1; layer >= 0; --layer) {
      const auto below =
          time_major(below_[layer % 2], shape_.steps, shape_.batch, net.input_of(layer * net.directions));
      for (index_t direction = 0; direction < net.directions; ++direction) {
        const index_t pass = layer * net.directions + direction;
        const taped_pass<T> own = pass_on_tape<T>(shape_, tape, pass);
        run_pass(own, d_output.empty() ? d_output : d_output.slice_cols(direction * net.hidden, net.hidden),
                 d_state.slice_steps(pass, 1));
        accumulate(pass, own, d_from_input_, d_from_state_);
        if ((layer > 0 || !d_input.empty()) && !below.empty()) pass_down(own, even_rows(below), direction == 0);
      }
      d_output = below;
    }
    copy_sequence(d_output, d_input);
  }

 private:
  void run_pass(const taped_pass<T>& own, const sequence_view<const T>& d_output,
                const sequence_view<T>& d_state) const {
    if (d_state.empty()) return;
    const auto dense = time_major(d_state_, 1, shape_.batch, shape_.net.hidden);
    copy_sequence<T>(d_state, dense);
    const even_cut cut = cut_taped_rows(threads_, shape_);
    threads_.run(cut.parts, [&](index_t part, index_t /*worker*/) {
      for (index_t turn = shape_.steps - 1; turn >= 0; --turn) {
        // Runs of rows that are within their lengths.
        const index_t t = own.time_of(turn);
        for (index_t i = cut.first(part), end = i + cut.length(part); i < end;) {
          index_t rows = 0;
          while (i + rows < end && t < own.lengths[i + rows]) ++rows;
          rows > 0 ? step_back(own, t, i, rows, d_output) : skip(t, i);
          i += greatest(rows, 1);
        }
      }
    });
    kernels_for<gru_kernels<T>>(threads_.target()).make_canonical(d_state_, shape_.batch * shape_.net.hidden);
    copy_sequence<T>(dense, d_state);
  }

  void skip(index_t t, index_t row) const {
    clear_values(&d_from_input_(t, row, 0), d_from_input_.width());
    clear_values(&d_from_state_(t, row, 0), d_from_state_.width());
  }

  void step_back(const taped_pass<T>& own, index_t t, index_t first, index_t rows,
                 const sequence_view<const T>& d_output) const {
    const isa target = threads_.target();
    const auto& kernels = kernels_for<gru_tape_kernels<T>>(target);
    const team alone = threads_.at_most(1);
    const index_t hidden = shape_.net.hidden;
    const taped_step<T> step = own.step(t, first, rows);
    T* const g = d_state_ + first * hidden;
    const auto product = row_major(product_ + first * hidden, rows, hidden);
    const matrix_view<T> d_hidden = d_from_state_.step(t).slice_rows(first, rows);
    if (!d_output.empty()) {
      copy_sequence(d_output.slice_steps(t, 1).slice_rows(first, rows), as_sequence(product));
      add_array(target, g, product.data(), rows * hidden);
    }
    kernels.step_back(step, own.reset_before(), g, &d_from_input_(t, first, 0), d_hidden.data());
    if (own.reset_before()) {
      own.to_reset_state.apply(alone, d_hidden.slice_cols(2 * hidden, hidden), product);
      kernels.reset_back(step, product.data(), g, d_hidden.data());
    }
    own.to_state.apply(alone, d_hidden.slice_cols(0, own.to_state.inputs), product);
    add_array(target, g, product.data(), rows * hidden);
  }

  void pass_down(const taped_pass<T>& own, const matrix_view<T>& below, bool is_first) const {
    const auto product = is_first ? below : row_major(below_[2], below.rows(), below.cols());
    own.to_input.apply(threads_, even_rows(d_from_input_), product);
    // Zeros times an infinite weight would be NaN.
    for (index_t k = 0; k < below.rows(); ++k) {
      if (k / shape_.batch >= own.lengths[k % shape_.batch]) clear_values(&product(k, 0), product.cols());
    }
    if (!is_first) add_array(threads_.target(), below.data(), product.data(), below.rows() * below.cols());
  }

  team threads_;
  tape_shape shape_;
  sequence_view<T> d_from_input_;
  sequence_view<T> d_from_state_;
  /// The gradients of the inputs of even and of odd layers, and a reverse pass's part of one.
  T* below_[3] = {};
  T* d_state_;
  T* product_;
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD
