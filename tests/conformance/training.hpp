// The training cases through the public calls. `Held` lays values out in memory: `dense` here, or `placed`.
#pragma once

#include <algorithm>
#include <deque>
#include <samebits/samebits.hpp>

#include "conformance/training_cases.hpp"

namespace test::conformance {

namespace sb = samebits;

template <class T>
inline constexpr T zero = 0;

template <class T>
struct dense {
  dense(random& /*rng*/, const std::vector<T>& given, std::array<index_t, 3> sizes) : values(given), shape(sizes) {}
  sb::sequence_view<T> sequence() { return sb::time_major(values.data(), shape[0], shape[1], shape[2]); }
  std::vector<bits_t<T>> result() const { return bits(values); }

  std::vector<T> values;
  std::array<index_t, 3> shape;
};

/// Holds a case's arrays and accumulators, and collects its outputs.
template <template <class> class Held, class T>
class workbench {
 public:
  explicit workbench(random& rng, index_t group = 0) : rng_(rng), group_(group) {}

  sb::sequence_view<T> in(const std::vector<T>& values, index_t steps, index_t batch, index_t width) {
    return held_.emplace_back(rng_, values, std::array{steps, batch, width}).sequence();
  }
  sb::matrix_view<T> in(const std::vector<T>& values, index_t rows, index_t cols) {
    return in(values, 1, rows, cols).step(0);
  }
  sb::vector_view<T> in(const std::vector<T>& values) { return in(values, 1, std::ssize(values)).row(0); }

  template <class... Sizes>
  auto in_out(const std::vector<T>& values, Sizes... sizes) {
    const auto view = in(values, sizes...);
    kept_.push_back({&held_.back(), nullptr, {}});
    return view;
  }

  template <class... Sizes>
  auto out(Sizes... sizes) {
    return in_out(std::vector<T>(static_cast<std::size_t>((sizes * ...)), 7), sizes...);
  }

  sb::gradient_accumulator<T>* sums(index_t rows, index_t cols) {
    auto& made = group_ == 0 ? sums_.emplace_back(rows, cols) : sums_.emplace_back(rows, cols, sb::ordered{group_});
    kept_.push_back({nullptr, &made, {}});
    return &made;
  }

  void keep(const std::vector<std::uint64_t>& words) { kept_.push_back({nullptr, nullptr, words}); }

  /// Calls `visit(first, count)` for parts of a batch, the last one first.
  template <class Visit>
  void split(index_t batch, Visit visit) {
    const index_t each = std::max<index_t>(group_, 1) * rng_.between(1, batch + 1);
    for (index_t first = batch / each * each; first >= 0; first -= each) visit(first, std::min(each, batch - first));
  }

  outputs results() const {
    outputs all;
    for (const output& each : kept_) {
      all.push_back(each.words);
      if (each.array != nullptr) std::ranges::copy(each.array->result(), std::back_inserter(all.back()));
      if (each.sums == nullptr) continue;
      std::vector<T> rounded(static_cast<std::size_t>(each.sums->rows() * each.sums->cols()));
      each.sums->round_to(rounded);
      all.back() = widened(rounded);
    }
    return all;
  }

 private:
  struct output {
    const Held<T>* array;
    const sb::gradient_accumulator<T>* sums;
    std::vector<std::uint64_t> words;
  };

  random& rng_;
  index_t group_;
  std::deque<Held<T>> held_;
  std::deque<sb::gradient_accumulator<T>> sums_;
  std::vector<output> kept_;
};

template <template <class> class Held, class T>
outputs results(const sb::context& ctx, random& rng, const random_case<T>& c) {
  workbench<Held, T> on(rng);
  const sb::random_stream stream = {c.seed, c.purpose, c.epoch};
  sb::random_uniform(ctx, stream, c.ids, on.out(c.steps, c.batch, c.width), {-1, 2, c.first_element});
  sb::random_normal(ctx, stream, c.ids, on.out(c.steps, c.batch, c.width), {1, 3, c.first_element});
  sb::dropout(ctx, stream, c.ids, on.in(c.x, c.steps, c.batch, c.width), on.out(c.steps, c.batch, c.width),
              {0.3, c.first_element});
  std::vector<index_t> integers(c.x.size());
  for (const index_t bound : c.bounds) {
    sb::random_integers(ctx, stream, c.ids, bound, sb::time_major(integers.data(), c.steps, c.batch, c.width),
                        {c.first_element});
    on.keep(widened(integers));
  }
  for (int scheme = 0; scheme < 5; ++scheme)
    sb::initialize(ctx, stream, on.out(c.batch, c.width), static_cast<sb::initializer>(scheme), {.gain = 1.5});
  const sb::permutation order(stream, c.batch * c.width + c.first_element);
  integers.clear();
  for (index_t i = 0; i < c.batch * c.width; ++i) integers.push_back(order[i]);
  on.keep(widened(integers));
  return on.results();
}

template <template <class> class Held, class T>
outputs results(const sb::context& ctx, random& rng, const layers_case<T>& c) {
  workbench<Held, T> on(rng, c.group);
  const auto x = on.in(c.x, c.steps, c.batch, c.width);
  const auto dy = on.in(c.dy, c.steps, c.batch, c.width);
  const auto dx = [&] { return on.out(c.steps, c.batch, c.width); };
  sb::tanh_backward(ctx, x, dy, dx());
  sb::sigmoid_backward(ctx, x, dy, dx());
  sb::relu_backward(ctx, x, dy, dx());
  sb::gelu_backward(ctx, x, dy, dx());
  sb::gelu_tanh_backward(ctx, x, dy, dx());
  sb::silu_backward(ctx, x, dy, dx());
  sb::softmax_backward(ctx, x, dy, dx());
  const auto in_place = on.in_out(c.dy, c.steps, c.batch, c.width);
  sb::log_softmax_backward(ctx, x, in_place, in_place);

  const index_t rows = c.steps * c.batch;
  auto losses = on.out(rows, 1).col(0);
  sb::cross_entropy(ctx, on.in(c.x, rows, c.width), c.labels, rows + 3, losses, on.out(rows, c.width));
  losses = on.out(rows, 1).col(0);
  sb::mean_squared_error(ctx, on.in(c.x, rows, c.width), on.in(c.dy, rows, c.width), rows + 3, losses,
                         on.out(rows, c.width));

  const sb::sequence_view<T> d_norms[] = {dx(), dx()};
  sb::gradient_accumulator<T>* const norm_sums[] = {on.sums(1, c.width), on.sums(c.width, 1), on.sums(1, c.width)};
  const auto d_linear = dx();
  sb::gradient_accumulator<T>* const sums[] = {on.sums(c.outputs, c.width), on.sums(1, c.outputs),
                                               on.sums(c.outputs, c.width)};
  const auto scales = on.in(c.scales);
  on.split(c.batch, [&](index_t first, index_t count) {
    const auto part = [&](const sb::sequence_view<T>& all) { return all.slice_rows(first, count); };
    sb::layer_norm_backward(ctx, part(x), part(dy), part(d_norms[0]), {.weight = scales, .epsilon = 0x1p-16},
                            {norm_sums[0], norm_sums[2], first});
    sb::rms_norm_backward(ctx, part(x), part(dy), part(d_norms[1]), {.weight = scales, .epsilon = 0x1p-16},
                          {norm_sums[1], nullptr, first});
    sb::linear_backward(ctx, part(x), on.in(c.weight, c.outputs, c.width),
                        part(on.in(c.d_linear, c.steps, c.batch, c.outputs)), part(d_linear),
                        {sums[0], sums[1], first});
    sb::embedding_backward(ctx,
                           std::span(c.indices.data() + first * c.steps, c.indices.data() + (first + count) * c.steps),
                           part(dy), *sums[2], {first});
  });
  return on.results();
}

template <template <class> class Held, class T>
outputs results(const sb::context& ctx, random& rng, const recurrent_case<T>& c) {
  workbench<Held, T> on(rng, c.group);
  const auto x = on.in(c.x, c.steps, c.batch, c.input);
  const auto d_output = on.in(c.d_output, c.steps, c.batch, c.net.output());
  const auto output = on.out(c.steps, c.batch, c.net.output());
  const auto state = on.in_out(c.state, c.net.states(), c.batch, c.hidden);
  const auto dx = on.out(c.steps, c.batch, c.input);
  const auto d_state = on.in_out(c.d_state, c.net.states(), c.batch, c.hidden);
  std::vector<sb::gru_gradients<T>> gradients;
  gradients.reserve(c.net.passes.size());
  for (const auto& pass : c.net.passes)
    gradients.push_back({on.sums(3 * c.hidden, pass.input), on.sums(3 * c.hidden, c.hidden), on.sums(1, 3 * c.hidden),
                         on.sums(3 * c.hidden, 1)});
  sb::gru_tape<T> tape;
  on.split(c.batch, [&](index_t first, index_t count) {
    // A micro-batch is padded to its own longest row.
    const std::vector<index_t> lengths(c.lengths.data() + first, c.lengths.data() + first + count);
    const index_t steps = count == 0 ? 0 : *std::ranges::max_element(lengths);
    const auto part = [&](const sb::sequence_view<T>& all) {
      return all.slice_rows(first, count).slice_steps(0, steps);
    };
    for (const auto& padded : {output, dx})
      sb::relu(sb::strided(&zero<T>, c.steps - steps, count, padded.width(), 0, 0, 0),
               padded.slice_rows(first, count).slice_steps(steps, c.steps - steps));
    tape.forward(ctx, part(x), c.net.views(), state.slice_rows(first, count), part(output),
                 {c.way == 2, c.way == 1, c.net.options.reset, lengths});
    tape.backward(ctx, part(d_output), d_state.slice_rows(first, count), part(dx), gradients, {first});
  });
  return on.results();
}

template <template <class> class Held, class T>
outputs results(const sb::context& ctx, random& rng, const update_case<T>& c) {
  workbench<Held, T> on(rng);
  const std::vector<T> zeros(c.weights.size());
  for (int kind = 0; kind < 5; ++kind) {
    const auto w = on.in_out(c.weights);
    const auto m = on.in_out(zeros);
    const auto v = on.in_out(zeros);
    for (index_t turn = 0; turn < 2; ++turn) {
      const auto g = on.in(c.gradients[turn]);
      if (kind < 3) sb::sgd_step(ctx, w, g, m, {0.01, kind == 0 ? 0 : 0.9, kind == 2 ? 0.1 : 0, kind == 2});
      if (kind == 3) sb::adam_step(ctx, w, g, m, v, c.step + turn, {.learning_rate = 0.01, .weight_decay = 0.1});
      if (kind == 4) sb::adamw_step(ctx, w, g, m, v, c.step + turn, {.learning_rate = 0.01, .weight_decay = 0.1});
    }
  }
  const auto norm = on.out(1, 1);
  const sb::vector_view<T> both[] = {on.in_out(c.gradients[0]), on.in_out(c.gradients[1])};
  norm(0, 0) = sb::clip_by_norm(ctx, both, 0.7);
  return on.results();
}

}  // namespace test::conformance
