// The self-check's cases of the GRU and of training. They take their inputs as tests/conformance/training_cases.hpp
// does.
#pragma once

#include "samebits/detail/self_check/values.hpp"
#include "samebits/gru.hpp"
#include "samebits/training.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD::self_checks {

/// 5 inputs, 9 units, and 3 rows of up to 3 steps.
template <class T, class Record>
void check_recurrent(const context& ctx, reset form, Record record) {
  const bool after = form == reset::after;
  const std::vector<T> given[] = {data<T>(20, 135), data<T>(21, 243), data<T>(22, 27), data<T>(23, 27)};
  const gru_weights<T> weights = {row_major(given[0].data(), 27, 5), row_major(given[1].data(), 27, 9), given[2],
                                  given[3]};
  const auto inputs = data<T>(24, 45);
  const auto x = time_major(inputs.data(), 3, 3, 5);
  const scattered<3> lengths(4);
  auto h = data<T>(25, 27);
  std::vector<T> out(81);
  gru<T>(weights, {.reset = form})(ctx, x, time_major(h.data(), 1, 3, 9), time_major(out.data(), 3, 3, 9),
                                   {.lengths = lengths.values});
  record(after ? "gru, reset after" : "gru, reset before", digest_of(out, h));

  h = data<T>(25, 9);
  gru_cell<T>(weights, {.reset = form}).step(ctx, row_major(inputs.data(), 1, 5), row_major(h.data(), 1, 9));
  record(after ? "gru_cell, reset after" : "gru_cell, reset before", digest_of(h));

  h = data<T>(25, 27);
  out = data<T>(26, 81);
  auto dh = data<T>(27, 27);
  auto dx = inputs;
  gradient_accumulator<T> of_input(27, 5, ordered{2});
  gradient_accumulator<T> of_state(27, 9, ordered{2});
  gru_tape<T> tape;
  tape.forward(ctx, x, weights, time_major(h.data(), 1, 3, 9), {}, {.reset = form, .lengths = lengths.values});
  tape.backward(ctx, time_major(out.data(), 3, 3, 9), time_major(dh.data(), 1, 3, 9), time_major(dx.data(), 3, 3, 5),
                {{&of_input, &of_state}});
  record(after ? "gru_tape, reset after" : "gru_tape, reset before",
         digest_of(dx, dh, rounded_sums(of_input), rounded_sums(of_state)));
}

/// 3 samples of 19 values, and 4 outputs.
template <class T, class Record>
void check_backward(const context& ctx, Record record) {
  const std::vector<T> given[] = {data<T>(20, 57, 2), data<T>(21, 57), data<T>(22, 19), data<T>(23, 76),
                                  data<T>(24, 12)};
  const auto x = row_major(given[0].data(), 3, 19);
  const auto dy = row_major(given[1].data(), 3, 19);
  std::vector<T> result(57);
  const auto dx = row_major(result.data(), 3, 19);
#define SAMEBITS_CHECK(function) (samebits::function(ctx, x, dy, dx), record(#function, digest_of(result)))
#define SAMEBITS_CHECK_DERIVATIVE(f)      \
  samebits::f##_backward(ctx, x, dy, dx); \
  record(#f "_backward", digest_of(result), &operations::f::backward::digests);
  SAMEBITS_EACH_DERIVATIVE(SAMEBITS_CHECK_DERIVATIVE)
#undef SAMEBITS_CHECK_DERIVATIVE
  SAMEBITS_CHECK(softmax_backward);
  SAMEBITS_CHECK(log_softmax_backward);
#undef SAMEBITS_CHECK
  std::vector<T> losses(3);
  samebits::cross_entropy(ctx, x, scattered<3>(19).values, 6, losses, dx);
  record("cross_entropy", digest_of(losses, result));
  samebits::mean_squared_error(ctx, x, dy, 6, losses, dx);
  record("mean_squared_error", digest_of(losses, result));

  gradient_accumulator<T> scales(1, 19);
  samebits::layer_norm_backward(ctx, x, dy, dx, {.weight = given[2], .epsilon = 0x1p-16F}, {&scales});
  record("layer_norm_backward", digest_of(result, rounded_sums(scales)));
  scales.clear();
  samebits::rms_norm_backward(ctx, x, dy, dx, {.weight = given[2], .epsilon = 0x1p-16F}, {&scales});
  record("rms_norm_backward", digest_of(result, rounded_sums(scales)));
  gradient_accumulator<T> weight(4, 19);
  samebits::linear_backward(ctx, x, row_major(given[3].data(), 4, 19), row_major(given[4].data(), 3, 4), dx, {&weight});
  record("linear_backward", digest_of(result, rounded_sums(weight)));
  weight.clear();
  samebits::embedding_backward(ctx, scattered<3>(4).values, dy, weight);
  record("embedding_backward", digest_of(rounded_sums(weight)));
}

template <class T, class Record>
void check_updates(const context& ctx, Record record) {
  std::vector<T> gradients[] = {data<T>(21, 19), data<T>(22, 19, -3)};
  const auto two_steps = [&](const char* operation, auto step) {
    auto w = data<T>(20, 19);
    std::vector<T> m(19);
    std::vector<T> v(19);
    for (const index_t turn : {0, 1}) step(w, gradients[turn], m, v, 1 + turn);
    record(operation, digest_of(w, m, v));
  };
  constexpr sgd_options sgd = {0.01, 0.9, 0.1, true};
  constexpr adam_options adam = {.learning_rate = 0.01, .weight_decay = 0.1};
  two_steps("sgd_step",
            [&](auto& w, auto& g, auto& m, auto&&... /*unused*/) { samebits::sgd_step(ctx, w, g, m, sgd); });
  two_steps("adam_step", [&](auto&&... all) { samebits::adam_step(ctx, all..., adam); });
  two_steps("adamw_step", [&](auto&&... all) { samebits::adamw_step(ctx, all..., adam); });
  const std::vector<T> norm = {samebits::clip_by_norm(ctx, gradients, 0.7)};
  record("clip_by_norm", digest_of(norm, gradients[0], gradients[1]));
}

/// 2 samples of 19 values.
template <class T, class Record>
void check_random(const context& ctx, Record record) {
  const random_stream stream = {0x123456789abcdef, "vectors", 0x300000005};
  const scattered<2> ids(INT64_MAX);
  auto values = data<T>(20, 38);
  const auto y = row_major(values.data(), 2, 19);
  samebits::dropout(ctx, stream, ids.values, y, y, {0.3});
  record("dropout", digest_of(values));
  samebits::random_uniform(ctx, stream, ids.values, y, {-1, 2});
  record("random_uniform", digest_of(values));
  samebits::random_normal(ctx, stream, ids.values, y, {1, 3});
  record("random_normal", digest_of(values));
  samebits::initialize(ctx, stream, y, initializer::xavier_uniform, {.gain = 1.5});
  record("initialize", digest_of(values));
  std::vector<index_t> integers(38);
  samebits::random_integers(ctx, stream, ids.values, 1000, row_major(integers.data(), 2, 19));
  record("random_integers", digest_of(integers));
  const permutation order(stream, 38);
  for (std::size_t i = 0; i < integers.size(); ++i) integers[i] = order[i];
  record("permutation", digest_of(integers));
  auto weights = data<T>(31, 600);
  for (T& weight : weights) weight = from_bits<T>(magnitude_bits(weight));
  integers.resize(6);
  samebits::random_categorical(ctx, stream, ids.values, row_major(weights.data(), 2, 300),
                               row_major(integers.data(), 2, 3));
  record("random_categorical", digest_of(integers));
}

/// Calls `record(operation, digest)` for each case.
template <class T, class Record>
void check_training(const context& ctx, Record record) {
  check_recurrent<T>(ctx, reset::after, record);
  check_recurrent<T>(ctx, reset::before, record);
  check_backward<T>(ctx, record);
  check_updates<T>(ctx, record);
  check_random<T>(ctx, record);
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD::self_checks
