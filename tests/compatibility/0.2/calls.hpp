// Every call that release 0.2 added to samebits.hpp, and to interop/ without another library.
#pragma once

#include <samebits/interop/gru_layouts.hpp>

#include "compatibility/transcript.hpp"

namespace test::compatibility::release_0_2 {

template <class T>
std::vector<T> rounded(const sb::gradient_accumulator<T>& sums) {
  std::vector<T> values(static_cast<std::size_t>(sums.rows() * sums.cols()));
  sums.round_to(values);
  return values;
}

inline void checks(transcript& record) {
  static_assert(SAMEBITS_VERSION_MAJOR + SAMEBITS_VERSION_MINOR + SAMEBITS_VERSION_PATCH > 0);
  NOTE(sb::contract_version, *sb::library_version != 0, sb::default_isa() == sb::context().target());
  const sb::self_check_report report = sb::self_check();
  NOTE(report.passed(), static_cast<bool>(report), report.checked == sb::usable_isas(), report.cases > 0);
  NOTE(report.disagreements.size(), report.text().empty());
  const sb::disagreement one = {
      .operation = "exp", .type = "float", .target = sb::isa::neon, .found = 1, .expected = 2};
  NOTE(one.found, one.expected);
  const sb::comparison found = sb::compare(data<float>(1, 9), data<float>(2, 9));
  NOTE(found.same(), found.differing, found.first, found.first_ulps, found.most_ulps, sb::comparison::infinitely_far);
}

template <class T>
void random_numbers(transcript& record, const sb::context& ctx) {
  const sb::random_stream stream = {.seed = 7, .purpose = "noise", .epoch = 3};
  const std::vector<int> ids = {5, 1};
  std::vector<T> values(38);
  const auto y = sb::row_major(values.data(), 2, 19);
  NOTE_OUTPUT(values, sb::random_uniform, stream, ids, y, sb::uniform_options<T>{.low = -1, .high = 2});
  NOTE_OUTPUT(values, sb::random_normal, {7, 11, 3}, sb::sample_ids(4), y, sb::normal_options<T>{1, 3, 5});
  NOTE_OUTPUT(values, sb::dropout, stream, ids, y, y, sb::dropout_options{.probability = 0.3, .first_element = 2});
  std::vector<std::int64_t> integers(9);
  NOTE_OUTPUT(integers, sb::random_integers, stream, 0, 100, integers, sb::random_integers_options{.first_element = 1});
  using enum sb::initializer;
  for (const auto scheme : {fan_in_uniform, xavier_uniform, xavier_normal, kaiming_uniform, kaiming_normal})
    NOTE_OUTPUT(values, sb::initialize, stream, y, scheme);
  const sb::initialize_options fans = {.fan_in = 3, .fan_out = 7, .gain = 0.1};
  NOTE_OUTPUT(values, sb::initialize, stream, values, xavier_normal, fans);
  const sb::permutation order(stream, 1000);
  const sb::shard own = sb::shard_of(100, 3, 1, 16);
  NOTE(order.size(), order[0], order[999], own.first, own.count);
}

template <class T>
void gradients(transcript& record, const sb::context& ctx, auto method) {
  const auto values = data<T>(1, 200, 1);
  const auto x = sb::row_major(values.data(), 6, 19);
  const auto dy = sb::row_major(values.data() + 80, 6, 19);
  const auto narrow = dy.slice_cols(0, 4);
  const int indices[] = {3, 0, 3, 1, 1, 3};
  std::vector<T> result(114);
  const auto dx = sb::row_major(result.data(), 6, 19);

  sb::gradient_accumulator<T> wide(4, 19, method);
  sb::gradient_accumulator<T> flat(1, 19, method);
  sb::gradient_accumulator<T> bias(1, 4, method);
  NOTE(wide.is_exact(), wide.group());
  // Each of a call's two runs has samples of its own.
  sb::index_t taken = 0;
  const auto next = [&] { return std::exchange(taken, taken + 6); };
  NOTE_OUTPUT(rounded(wide), wide.add_outer_products, narrow, x, sb::accumulate_options{.first_sample = next()});
  NOTE_OUTPUT(rounded(wide), wide.add_rows, indices, dy, {next()});
  NOTE_OUTPUT(rounded(wide), sb::embedding_backward, indices, dy, wide, {next()});
  sb::gradient_accumulator<T> other(4, 19, method);
  NOTE_AFTER(rounded(wide), other.add_rows(indices, x, {next()}), wide.merge(other));
  if (wide.is_exact()) {
    const sb::limb_range used = wide.used_limbs();
    NOTE_AFTER(rounded(other), other.clear(), other.set_limbs(used, wide.copy_limbs(used)));
    NOTE(used.size() == used.end - used.first);
  }
  taken = 0;
  wide.clear();
  NOTE_OUTPUT(result, sb::linear_backward, x, x.slice_rows(1, 4), narrow, dx,
              sb::layer_gradients<T>{&wide, &bias, next()});
  NOTE(rounded(wide), rounded(bias));
  taken = 0;
  NOTE_OUTPUT(rounded(flat), flat.add_sums, dy, {next()});
  NOTE_OUTPUT(rounded(flat), flat.add_elementwise_products, dy, x, {next()});
  const auto w = x.row(2);
  NOTE_OUTPUT(result, sb::layer_norm_backward, x, dy, dx, {.weight = w}, {.weight = &flat, .first_sample = next()});
  NOTE_OUTPUT(result, sb::rms_norm_backward, x, dy, dx, {.weight = w}, {.weight = &flat, .first_sample = next()});
  NOTE(rounded(flat));

  const gru_values<T> pass(2, 5, 3);
  sb::gradient_accumulator<T> sums[] = {{9, 5, method}, {9, 3, method}, {1, 9, method}, {1, 9, method}};
  const sb::gru_gradients<T> to = {.weight_ih = sums, .weight_hh = sums + 1, .bias_ih = sums + 2, .bias_hh = sums + 3};
  auto state = data<T>(3, 18);
  const auto h = sb::time_major(state.data(), 1, 6, 3);
  sb::gru_tape<T> tape;
  taken = 0;
  NOTE_OUTPUT(result, tape.forward, sb::time_major(values.data(), 3, 6, 5), pass.weights, h,
              sb::time_major(result.data(), 3, 6, 3), {.lengths = indices});
  NOTE_OUTPUT(result, tape.backward, sb::time_major(values.data(), 3, 6, 3), h, sb::time_major(result.data(), 3, 6, 5),
              {to}, {next()});
  NOTE(state, rounded(sums[0]), rounded(sums[1]), rounded(sums[2]), rounded(sums[3]));
}

template <class T>
void steps(transcript& record, const sb::context& ctx) {
  const auto values = data<T>(4, 76, 1);
  const auto x = sb::row_major(values.data(), 2, 19);
  const auto dy = sb::row_major(values.data() + 38, 2, 19);
  std::vector<T> y(38);
  const auto dx = sb::row_major(y.data(), 2, 19);
  NOTE_OUTPUT(y, sb::tanh_backward, x, dy, dx);
  NOTE_OUTPUT(y, sb::sigmoid_backward, x, dy, dx);
  NOTE_OUTPUT(y, sb::relu_backward, x, dy, dx);
  NOTE_OUTPUT(y, sb::gelu_backward, x, dy, dx);
  NOTE_OUTPUT(y, sb::gelu_tanh_backward, x, dy, dx);
  NOTE_OUTPUT(y, sb::silu_backward, x, dy, dx);
  NOTE_OUTPUT(y, sb::softmax_backward, x, dy, dx);
  NOTE_OUTPUT(y, sb::log_softmax_backward, x, dy, dx);
  const int integers[] = {1, 0};
  const sb::integers_view labels = integers;
  NOTE_OUTPUT(y, sb::embedding, x, labels, dx);
  std::vector<T> losses(2);
  NOTE_OUTPUT(y, sb::cross_entropy, x, labels, 7, losses, dx);
  NOTE_OUTPUT(losses, sb::cross_entropy, x, labels, 7, losses);
  NOTE_OUTPUT(y, sb::mean_squared_error, x, dy, 7, losses, dx);
  NOTE_OUTPUT(losses, sb::mean_squared_error, x, dy, 7, losses);

  std::vector<T> g[] = {data<T>(5, 38), data<T>(6, 38)};
  std::vector<T> first(38);
  std::vector<T> second(38);
  const sb::sgd_options sgd = {.learning_rate = 0.1, .momentum = 0.9, .weight_decay = 0.01, .nesterov = true};
  const sb::adam_options adam = {
      .learning_rate = 0.1, .beta1 = 0.8, .beta2 = 0.9, .epsilon = 1e-6, .weight_decay = 0.1};
  NOTE_OUTPUT(y, sb::sgd_step, y, g[0], first, sgd);
  NOTE_OUTPUT(y, sb::adam_step, y, g[1], first, second, 1);
  NOTE_OUTPUT(y, sb::adamw_step, y, g[0], first, second, 2, adam);
  NOTE(sb::clip_by_norm(g, 0.7));
  NOTE_AFTER(g, sb::clip_by_norm(ctx, g, 0.3));
}

template <class T>
void layouts(transcript& record) {
  const auto values = data<T>(7, 60);
  const auto run = [&](const sb::imported_gru<T>& layer) {
    const sb::index_t passes = std::ssize(layer.weights());
    std::vector<T> state(8);
    std::vector<T> y(24);
    const auto out = sb::time_major(y.data(), 3, 2, 2 * passes);
    layer.network()(sb::time_major(values.data(), 3, 2, 3), sb::time_major(state.data(), passes, 2, 2),
                    layer.arranged(out));
    y.push_back(layer.options().reverse ? 1 : 0);
    return y;
  };
  const sb::keras_gru_weights<T> keras = {.kernel = sb::row_major(values.data(), 3, 6),
                                          .recurrent_kernel = sb::row_major(values.data() + 18, 2, 6),
                                          .bias = sb::strided(values.data() + 30, 12, 1)};
  const sb::keras_gru_options settings = {true, true, "tanh", "sigmoid", "concat"};
  NOTE(run(sb::gru_from_keras(keras, settings)));
  NOTE(run(sb::gru_from_keras_bidirectional(keras, keras)));
  const sb::onnx_gru_weights<T> onnx = {.w = sb::time_major(values.data(), 1, 6, 3),
                                        .r = sb::time_major(values.data() + 18, 1, 6, 2),
                                        .b = sb::row_major(values.data() + 30, 1, 12)};
  NOTE(run(sb::gru_from_onnx(onnx, sb::onnx_gru_options{.direction = "reverse", .linear_before_reset = true})));
}

inline void calls(transcript& record, const sb::context& ctx) {
  checks(record);
  const auto in = [&]<class T>(T /*type*/) {
    random_numbers<T>(record, ctx);
    gradients<T>(record, ctx, sb::exact);
    gradients<T>(record, ctx, sb::ordered{.group = 2});
    steps<T>(record, ctx);
    layouts<T>(record);
  };
  in(0.0F);
  in(0.0);
}

}  // namespace test::compatibility::release_0_2
