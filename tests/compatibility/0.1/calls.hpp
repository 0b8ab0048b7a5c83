// Every call of release 0.1's samebits.hpp. Its record was made with that release's headers.
#pragma once

#include "compatibility/transcript.hpp"

namespace test::compatibility::release_0_1 {

inline void contexts(transcript& record) {
  const sb::executor backwards = [](sb::index_t count, const sb::task& task) {
    while (count > 0) task(--count);
  };
  const sb::context_options options = {.target = sb::usable_isas().back(), .threads = 3, .executor = backwards};
  const sb::context ctx(options);
  NOTE(ctx.target() == sb::isa::portable, ctx.threads(), sb::context().threads());
  for (const sb::isa target : {sb::isa::portable, sb::isa::fma128, sb::isa::avx2, sb::isa::avx512, sb::isa::neon})
    NOTE(std::string(sb::name(target)));
  NOTE(throws<sb::argument_error, std::invalid_argument>([] { return sb::context({.threads = -1}); }));
  static_assert(std::is_base_of_v<std::runtime_error, sb::resource_error>);
}

template <class T>
void views(transcript& record) {
  auto x = data<T>(1, 60);
  const sb::vector_view<T> whole = x;
  const sb::vector_view<const T> v = sb::strided(x.data() + 59, 20, -3);
  NOTE(whole.data() == x.data(), v.size(), v.step(), v[3], sb::digest(v.slice(2, 5), 7));
  const sb::matrix_view<const T> m = sb::transposed(sb::strided(x.data(), 4, 5, 12, 2));
  NOTE(*m.data(), m.rows(), m.cols(), m.row_step(), m.col_step(), m.empty(), m(1, 2));
  NOTE(sb::digest(m.row(1)), sb::digest(m.col(2)), sb::digest(m.slice_rows(1, 2).slice_cols(2, 2)));
  NOTE(sb::digest(sb::row_major(x.data(), 6, 10)), sb::digest(sb::col_major(x.data(), 6, 10)));
  const sb::sequence_view<const T> s = sb::strided(x.data(), 3, 4, 5, 1, 15, 3);
  NOTE(*s.data(), s.steps(), s.batch(), s.width(), s.time_step(), s.row_step(), s.col_step(), s.empty(), s(1, 2, 3));
  NOTE(sb::digest(s.step(1)), sb::digest(s.slice_steps(1, 2).slice_rows(1, 2).slice_cols(2, 3)));
  NOTE(sb::digest(sb::time_major(x.data(), 3, 4, 5)), sb::digest(sb::batch_major(x.data(), 3, 4, 5)));
}

template <class T>
void sums(transcript& record, const sb::context& ctx) {
  const auto x = data<T>(2, 2100);
  const auto y = data<T>(3, 2100);
  std::vector<T> out(30);
  const auto under = [&](auto... method) {
    NOTE_RESULT(sb::sum, x, method...);
    NOTE_RESULT(sb::dot, x, y, method...);
    NOTE_RESULT(sb::mean, x, method...);
    NOTE_RESULT(sb::norm2, x, method...);
    NOTE_RESULT(sb::variance, x, method...);
    NOTE_RESULT(sb::variance, x, method..., sb::variance_options{.correction = 1});
    NOTE_OUTPUT(out, sb::row_sums, sb::row_major(x.data(), 30, 70), out, method...);
    NOTE_OUTPUT(out, sb::col_sums, sb::row_major(x.data(), 70, 30), out, method...);
  };
  under();
  under(sb::pairwise_t(sb::pairwise));
  under(sb::kahan_t(sb::kahan));
  under(sb::exact_t(sb::exact));
  NOTE_RESULT(sb::dot, x, y, sb::blocked_t(sb::blocked));

  const auto filled = [&](auto total) {
    NOTE_OUTPUT(total.value(), total.add, x);
    NOTE_OUTPUT(total.value(), total.add_product, x, y);
    NOTE_AFTER(total.value(), total.add(x[0]), total.add_product(x[1], y[1]));
    return total;
  };
  filled(sb::pairwise_accumulator<T>());
  filled(sb::kahan_accumulator<T>());
  auto total = filled(sb::exact_accumulator<T>());
  NOTE_AFTER(total.to_bytes(), total.merge(sb::exact_accumulator<T>::from_bytes(total.to_bytes())));
  NOTE(sb::exact_accumulator<T>::byte_size);
}

template <class T>
void products(transcript& record, const sb::context& ctx) {
  const auto values = data<T>(4, 6000);
  const auto a = sb::row_major(values.data(), 5, 300);
  const auto w = sb::row_major(values.data() + 7, 19, 300);
  const auto bias = data<T>(5, 19);
  auto out = data<T>(6, 95);
  const auto c = sb::row_major(out.data(), 5, 19);
  const sb::linear<T> layer(w, bias);
  NOTE(layer.input_size(), layer.output_size());
  const auto under = [&](auto... method) {
    NOTE_OUTPUT(out, sb::gemm, a, sb::transposed(w), c, method...);
    NOTE_OUTPUT(out, sb::gemm, a, sb::transposed(w), c, method..., sb::gemm_options<T>{.alpha = 3, .beta = -5});
    NOTE_OUTPUT(out, layer, a, c, method...);
    NOTE_OUTPUT(out, sb::linear<T>(w), a, c, method...);
    NOTE_OUTPUT(out, sb::linear_forward, a, w, bias, c, method...);
    NOTE_OUTPUT(out, sb::linear_forward, a, w, {}, c, method...);
  };
  under();
  under(sb::blocked);
  under(sb::exact);

  sb::exact_matrix<T> total(5, 19);
  const auto rounded = [&] { return total.round_to(c), out; };
  NOTE(total.rows(), total.cols(), std::ssize(total.limbs()) == 95 * sb::exact_matrix<T>::limbs_per_element);
  NOTE_OUTPUT(rounded(), total.add_product, a, sb::transposed(w));
  NOTE_AFTER(rounded(), total.add(c), total.merge(sb::exact_matrix<T>(total)));
  NOTE_AFTER(rounded(), total.clear());
}

template <class T>
void functions(transcript& record, const sb::context& ctx) {
  const auto a = data<T>(7, 38, 4);
  const auto b = data<T>(8, 38);
  auto y = b;
#define NOTE_FUNCTION(f) (NOTE_OUTPUT(y, f, a, y), NOTE_RESULT(f, a[1]), NOTE_RESULT(f, a[2]))
  NOTE_FUNCTION(sb::exp);
  NOTE_FUNCTION(sb::log);
  NOTE_FUNCTION(sb::tanh);
  NOTE_FUNCTION(sb::sigmoid);
  NOTE_FUNCTION(sb::erf);
  NOTE_FUNCTION(sb::sqrt);
  NOTE_FUNCTION(sb::gelu);
  NOTE_FUNCTION(sb::gelu_tanh);
  NOTE_FUNCTION(sb::silu);
  NOTE_FUNCTION(sb::relu);
#undef NOTE_FUNCTION
  NOTE_OUTPUT(y, sb::add, a, b, y);
  NOTE_OUTPUT(y, sb::subtract, 1, b, y);
  NOTE_OUTPUT(y, sb::multiply, a, 0.1, y);
  NOTE_OUTPUT(y, sb::divide, a, b, y);
  NOTE_OUTPUT(y, sb::fma, a, b, y, y);
  NOTE_OUTPUT(y, sb::lerp, a, b, 0.75F, y);

  const auto x = sb::row_major(a.data(), 2, 19);
  const auto rows = sb::row_major(y.data(), 2, 19);
  const auto w = sb::strided(b.data(), 19, 2);
  NOTE_OUTPUT(y, sb::softmax, x, rows);
  NOTE_OUTPUT(y, sb::log_softmax, a, y);
  NOTE_OUTPUT(y, sb::layer_norm, x, rows);
  NOTE_OUTPUT(y, sb::layer_norm, x, rows, sb::layer_norm_options<T>{.weight = w, .bias = w, .epsilon = 0.25F});
  NOTE_OUTPUT(y, sb::rms_norm, x, rows);
  NOTE_OUTPUT(y, sb::rms_norm, x, rows, sb::rms_norm_options<T>{.weight = w, .epsilon = 0.25F});
  NOTE_OUTPUT(y, sb::logsumexp, x, sb::strided(y.data(), 2, 1));
  NOTE_RESULT(sb::logsumexp, a);
  std::int64_t places[2];
  NOTE_OUTPUT(places, sb::argmax, x, places);
  NOTE_RESULT(sb::argmax, a);
}

template <class T>
void attention(transcript& record, const sb::context& ctx) {
  const auto values = data<T>(9, 120, 2);
  const auto q = sb::batch_major(values.data(), 2, 3, 6);
  const auto k = sb::batch_major(values.data() + 36, 2, 4, 6);
  const auto v = sb::time_major(values.data() + 70, 4, 2, 6);
  std::vector<T> y(36);
  const bool mask[] = {false, true, true, true, true, true, true, false};
  const sb::attention_options<T> options = {
      .heads = 2, .causal = true, .key_mask = mask, .bias = sb::row_major(values.data(), 3, 4), .scale = 0.375F};
  NOTE_OUTPUT(y, sb::attention, q, k, v, sb::batch_major(y.data(), 2, 3, 6), options);
  NOTE_OUTPUT(y, sb::attention, q.step(0), k.step(1), v.step(2), sb::row_major(y.data(), 2, 6));
}

template <class T>
void recurrent(transcript& record, const sb::context& ctx) {
  const gru_values<T> passes[] = {{10, 5, 9}, {11, 5, 9}, {12, 18, 9}, {13, 18, 9}};
  const std::vector layers = {passes[0].weights, passes[1].weights, passes[2].weights, passes[3].weights};
  const auto inputs = data<T>(14, 60);
  const auto x = sb::batch_major(inputs.data(), 3, 4, 5);
  auto state = data<T>(15, 108);
  std::vector<T> y(216);
  const auto h = sb::time_major(state.data(), 4, 3, 9);
  const auto out = sb::time_major(y.data(), 4, 3, 18);
  const int lengths[] = {4, 0, 2};
  for (const sb::reset form : {sb::reset::after, sb::reset::before}) {
    const sb::gru_cell<T> cell(layers[0], sb::gru_cell_options{.reset = form});
    sb::workspace space = cell.prepare(3);
    NOTE(cell.input_size(), cell.hidden_size(), space.bytes() > 0, cell.prepare(ctx, 3).bytes() > 0);
    NOTE_OUTPUT(state, cell.step, x.step(0), h.step(0), sb::gru_step_options{.scratch = &space});
    NOTE_OUTPUT(state, cell.step, x.step(1).slice_rows(0, 1), h.step(0).slice_rows(0, 1));

    const sb::gru<T> net(layers, sb::gru_options{.bidirectional = true, .reset = form});
    space = net.prepare(3, 4);
    NOTE(net.input_size(), net.hidden_size(), net.layers(), net.directions(), net.prepare(ctx, 3, 4).bytes() > 0);
    NOTE_OUTPUT(y, net, x, h, out, sb::gru_call_options{.lengths = lengths, .scratch = &space});
    NOTE_OUTPUT(state, net, x, h);
    NOTE_OUTPUT(state, sb::gru<T>(layers[0], {.reverse = true}), x, h.slice_steps(0, 1));
    const sb::gru_forward_options options = {.bidirectional = true, .reset = form, .lengths = lengths};
    NOTE_OUTPUT(y, sb::gru_forward, x, layers, h, out, options);
    NOTE_OUTPUT(state, sb::gru_forward, x, layers[1], h.slice_steps(0, 1), {.reverse = true});
  }
}

inline void calls(transcript& record, const sb::context& ctx) {
  contexts(record);
  const auto in = [&]<class T>(T /*type*/) {
    views<T>(record);
    sums<T>(record, ctx);
    products<T>(record, ctx);
    functions<T>(record, ctx);
    attention<T>(record, ctx);
    recurrent<T>(record, ctx);
  };
  in(0.0F);
  in(0.0);
}

}  // namespace test::compatibility::release_0_1
