// A recurrent layer whose cell projects its output. A step is the product with the state, a launch for the cell, the
// projection, and a launch that keeps its result.
#pragma once

#include <span>

#include "samebits/detail/gpu/items.cuh"
#include "samebits/detail/products/cuda/blocked_product.cuh"
#include "samebits/detail/recurrent/cuda/layer.cuh"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

/// A thread advances one unit of one row, and leaves what is to be projected.
template <class T, class Cell, class Step>
struct unprojected_kernel : item_per_thread {
  static constexpr int least_blocks = tuning::gates.blocks;

  layer_pass<T, Cell> pass;
  index_t time;
  matrix_view<const T> from_input;
  matrix_view<const T> from_state;
  matrix_view<T> out;

  SAMEBITS_HD index_t items() const { return out.rows() * out.cols(); }

  SAMEBITS_DEVICE void operator()() const {
    for_each_item(items(), [&](index_t item) {
      const auto [row, unit] = table_place::of(item, out.rows(), out.cols(), true);
      unit_sums<T, Step> sums;
      SAMEBITS_UNROLL
      for (int g = 0; g < Step::gates; ++g) {
        sums.input[g] = {from_input(row, g * out.cols() + unit)};
        sums.hidden[g] = {from_state(row, g * out.cols() + unit)};
      }
      one_lane<T> states[Cell::states] = {};
      pass.load_states(states, row, unit, 1);
      if (pass.is_active(row, time)) Step::advance(sums.input, sums.hidden, states);
      pass.store_states(states, row, unit, 1);
      states[0].store(&out(row, unit));
    });
  }
};

template <class T, class Cell>
struct projected_kernel : item_per_thread {
  layer_pass<T, Cell> pass;
  index_t time;
  matrix_view<const T> projected;

  SAMEBITS_HD index_t items() const { return projected.rows() * projected.cols(); }

  SAMEBITS_DEVICE void operator()() const {
    for_each_item(items(), [&](index_t item) {
      const auto [row, unit] = table_place::of(item, projected.rows(), projected.cols(), true);
      const bool is_active = pass.is_active(row, time);
      const auto h = canonical(one_lane<T>{is_active ? projected(row, unit) : pass.states[0](row, unit)});
      h.store(&pass.states[0](row, unit));
      pass.write_output(time, row, unit, is_active, h);
    });
  }
};

/// It holds its scratch. The products with the input are taken for a stretch of steps at once.
template <class T, class Step>
class projected_layers {
 public:
  projected_layers(queue& q, const layer_sizes& sizes, index_t units)
      : queue_(q),
        batch_(sizes.batch),
        units_(units),
        stretch_(stretch_within(sizes, units, q.spare_scratch())),
        memory_(q, (stretch_ + 2) * plane_bytes(sizes, units)) {}

  static index_t ample_bytes(const layer_sizes& sizes, index_t units) {
    return round_up((stretch_within(sizes, units, INT64_MAX) + 2) * plane_bytes(sizes, units), line_bytes);
  }

  template <class Cell>
  void run(const recurrent_layer<T, Cell>& layer) const {
    for (const layer_pass<T, Cell>& whole : std::span(layer.passes, static_cast<std::size_t>(layer.directions))) {
      const index_t steps = whole.input.steps();
      for (index_t done = 0; done < steps; done += stretch_) {
        const index_t count = least(stretch_, steps - done);
        layer_pass<T, Cell> pass = whole;
        pass.narrow(pass.backwards ? steps - done - count : done, count);
        run_stretch(pass);
      }
    }
  }

 private:
  static index_t plane_bytes(const layer_sizes& sizes, index_t units) {
    return sizes.batch * Step::gates * units * size_of<T>;
  }

  static index_t stretch_within(const layer_sizes& sizes, index_t units, index_t bytes) {
    const index_t fitting = least(bytes, tuning::most_hoisted_bytes) / greatest(plane_bytes(sizes, units), 1) - 2;
    return greatest(least(sizes.steps, fitting), 1);
  }

  template <class Cell>
  void run_stretch(const layer_pass<T, Cell>& pass) const {
    const auto planes = time_major(memory_.data<T>(), stretch_ + 2, batch_, Step::gates * units_);
    const matrix_view<T> from_state = planes.step(stretch_);
    const matrix_view<T> unprojected = planes.step(stretch_ + 1).slice_cols(0, units_);
    const matrix_view<T> projected = pass.exchange.step(0);
    const auto& w = pass.weights;
    product<T> inputs = linear_product<T>(pass.input.step(0), w.weight_ih, w.bias_ih, planes.step(0));
    inputs.batch.inner = pass.input.steps();
    inputs.batch.inner_step = {pass.input.time_step(), 0, 0, planes.time_step()};
    multiply(queue_, inputs, blocked);
    for (index_t step = 0; step < pass.input.steps(); ++step) {
      const index_t time = pass.time_of(step);
      multiply(queue_, linear_product<T>(pass.states[0], w.weight_hh, w.bias_hh, from_state), blocked);
      launch_items(queue_,
                   unprojected_kernel<T, Cell, Step>{{}, pass, time, planes.step(time), from_state, unprojected});
      multiply(queue_, linear_product<T>(unprojected, w.weight_hr, {}, projected), blocked);
      launch_items(queue_, projected_kernel<T, Cell>{{}, pass, time, projected});
    }
  }

  queue& queue_;
  index_t batch_;
  index_t units_;
  index_t stretch_;
  stream_scratch memory_;
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device
