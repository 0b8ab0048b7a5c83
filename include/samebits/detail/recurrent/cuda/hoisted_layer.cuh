// A recurrent layer whose product with the input is taken for many steps at once, before those steps.
#pragma once

#include <optional>

#include "samebits/detail/elementwise/cuda/map_elements.cuh"
#include "samebits/detail/recurrent/cuda/resident_plan.cuh"
#include "samebits/detail/recurrent/cuda/stepwise_layer.cuh"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

/// Scratch for the steps themselves, and for the sums and a copy of the input of one stretch of them.
template <class T, class Step>
struct hoisted_scratch {
  index_t for_steps;
  index_t sum_width;
  index_t for_each_step;

  /// `copied_width` is 0 if no input needs a copy.
  hoisted_scratch(const layer_sizes& sizes, index_t copied_width)
      : for_steps(round_up(
            greatest(resident_plan<T, Step>::scratch_bytes(sizes), stepwise_plan<T, Step>::scratch_bytes(sizes)),
            line_bytes)),
        sum_width(round_up(Step::gates * sizes.hidden, packet_size<T>)),
        for_each_step(round_up(sizes.batch * (sizes.directions * sum_width + copied_width) * size_of<T>, line_bytes)) {}

  /// The longest stretch that is worth its memory.
  index_t stretch(index_t steps) const {
    return least(steps, greatest(tuning::most_hoisted_bytes / greatest(for_each_step, 1), 1));
  }
  index_t bytes(index_t steps) const { return for_steps + steps * for_each_step; }
};

template <class T>
bool is_time_major(const sequence_view<const T>& v) {
  return v.steps() == 1 || v.batch() == 1 || v.time_step() == v.batch() * v.row_step();
}

/// It holds its scratch, so that no layer can fail for want of it after an earlier one has written.
template <class T, class Step>
class hoisted_layers {
 public:
  /// `input` is the first layer's. Those of the others are time-major.
  hoisted_layers(queue& q, const layer_sizes& sizes, const sequence_view<const T>& input)
      : queue_(q),
        needs_(sizes, is_time_major(input) ? 0 : input.width()),
        stretch_(least(needs_.stretch(sizes.steps), (q.spare_scratch() - needs_.for_steps) / needs_.for_each_step)),
        sizes_{sizes.hidden, sizes.batch, stretch_, sizes.directions},
        memory_(q, fits() ? needs_.bytes(stretch_) : 0),
        stepwise_(q.limits(), sizes_) {
    resident_plan<T, Step>::for_each(q.limits(), sizes_, [&](const resident_plan<T, Step>& plan) {
      if (plan.cycles() < (resident ? resident->cycles() : stepwise_.cycles())) resident = plan;
    });
  }

  /// The fastest, unless the steps are faster as separate launches. Tests and benchmarks try the others.
  std::optional<resident_plan<T, Step>> resident;

  bool fits() const { return stretch_ > 0; }
  void require_room() const {
    if (!fits()) queue_.require_spare_scratch(needs_.bytes(1));
  }

  template <class Cell>
  void run(const recurrent_layer<T, Cell>& layer) const {
    const index_t steps = layer.passes[0].input.steps();
    for (index_t done = 0; done < steps; done += stretch_) {
      const index_t count = least(stretch_, steps - done);
      recurrent_layer<T, Cell> part = layer;
      for (int i = 0; i < layer.directions; ++i) {
        layer_pass<T, Cell>& pass = part.passes[i];
        pass.narrow(pass.backwards ? steps - done - count : done, count);
        pass.input_sums = multiply_input(pass, i);
      }
      resident ? resident->launch(queue_, part, memory_.data()) : stepwise_.launch(queue_, part, memory_.data());
    }
  }

 private:
  template <class Cell>
  sequence_view<const T> multiply_input(const layer_pass<T, Cell>& pass, index_t direction) const {
    sequence_view<const T> input = pass.input;
    const index_t rows = input.steps() * input.batch();
    const auto sums_of = [&](index_t i) {
      return memory_.data<T>() + needs_.for_steps / size_of<T> + i * rows * needs_.sum_width;
    };
    if (!is_time_major(input)) {
      const auto copy = time_major(sums_of(sizes_.directions), input.steps(), input.batch(), input.width());
      copy_canonical(queue_, input, copy);
      input = copy;
    }
    const index_t width = Step::gates * sizes_.hidden;
    const matrix_view<const T> all = {input.data(), rows, input.width(),
                                      input.batch() == 1 ? input.time_step() : input.row_step(), input.col_step()};
    multiply(queue_,
             linear_product<T>(all, pass.weights.weight_ih, pass.weights.bias_ih,
                               {sums_of(direction), rows, width, needs_.sum_width, 1}),
             blocked);
    return time_major(sums_of(direction), input.steps(), input.batch(), needs_.sum_width).slice_cols(0, width);
  }

  queue& queue_;
  hoisted_scratch<T, Step> needs_;
  index_t stretch_;
  layer_sizes sizes_;
  stream_scratch memory_;
  stepwise_plan<T, Step> stepwise_;
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device
