// The LSTM, both forms of attention, and the cache of keys, against the CPU.
#pragma once

#include "either_side.cuh"
#include "problems.cuh"
#include "recurrent/lstm_model.hpp"

namespace test {

template <class T, class On>
auto lstm_results(On& on, random& rng, const lstm_model<T>& sizes, index_t steps, index_t batch) {
  const lstm_model<T> model = sizes.drawn(rng);
  const auto values = [&](index_t planes, index_t width) {
    return placed<T>(rng, rng.values<T>(planes * batch * width, 0, rng.one_in(5) ? 1 : 0), {planes, batch, width});
  };
  const auto x = values(steps, model.input);
  const auto h = values(model.states(), model.state());
  const auto c = values(model.states(), model.hidden);
  const auto out = values(steps, model.output());
  auto lengths = filled<int>(batch);
  for (int& length : lengths) length = static_cast<int>(rng.between(0, steps));
  const sb::integers_view given = rng.one_in(2) ? sb::integers_view(lengths) : sb::integers_view();
  const auto layers = on.layers(model.views());
  results found{on};
  lstm_forward(on.ctx, on(x.sequence()), layers, on(h.sequence()), on(c.sequence()), on(out.sequence()),
               {model.options.bidirectional, model.options.reverse, given});
  found.keep(h, c, out);

  const auto net = layer_for<sb::lstm<T>, sb::gpu::lstm<T>>(on, layers, model.options);
  auto space = net.prepare(on.ctx, batch, steps);
  net(on.ctx, on(x.sequence()), on(h.sequence()), on(c.sequence()), {given, &space});
  const auto cell = layer_for<sb::lstm_cell<T>, sb::gpu::lstm_cell<T>>(on, layers[0]);
  auto step_space = cell.prepare(on.ctx, batch);
  if (steps > 0)
    cell.step(on.ctx, on(x.sequence()).step(0), on(h.sequence()).step(0), on(c.sequence()).step(0), {&step_space});
  found.keep(h, c);
  return found.all;
}

TEMPLATE_TEST_CASE("an LSTM has the CPU's bits", "", float, double) {
  using T = TestType;
  require_cpu_bits(30, [](auto& on, random& rng) {
    const index_t kind = rng.between(0, 2);
    const lstm_model<T> sizes = {rng.between(0, 20),
                                 rng.between(1, rng.one_in(3) ? 70 : 6),
                                 rng.one_in(2) ? 0 : rng.between(1, 9),
                                 rng.between(1, 2),
                                 {kind == 1, kind == 2}};
    const index_t steps = rng.between(0, 3);
    return lstm_results(on, rng, sizes, steps, rng.between(0, 5));
  });
  for (const index_t projection : {0, 3}) {
    // More than one block of k, and then room for fewer steps than there are.
    require_cpu_bits(2, [&](auto& on, random& rng) { return lstm_results<T>(on, rng, {260, 258, projection}, 2, 2); });
    require_cpu_bits(
        3, [&](auto& on, random& rng) { return lstm_results<T>(on, rng, {3, 8, projection, 1, {true}}, 20, 2); },
        1024 * sizeof(T));
  }
}

TEMPLATE_TEST_CASE("attention has the CPU's bits for few queries and for wide heads", "", float, double) {
  random rng(70);
  for (std::uint64_t round = 0; round < 12; ++round) {
    const problems::attention_sizes few = {rng.between(1, 2),
                                           rng.between(1, 2),
                                           rng.between(1, 4),
                                           rng.between(256, round == 0 ? 3000 : 600),
                                           round == 1 ? 270 : rng.between(0, 9),
                                           rng.between(1, 9)};
    CAPTURE(round);
    REQUIRE(difference_from_cpu(problems::attention_of<TestType>(round, few)) == "");
  }
  for (const index_t width : {65, 129, 257})
    REQUIRE(difference_from_cpu(problems::attention_of<TestType>(1, {1, 1, 5, 40, 4, width})) == "");
}

TEST_CASE("attention takes 16-bit arrays") {
  require_cpu_bits(24, [](auto& on, random& rng) {
    const auto sequence = [&](const auto& each) {
      const auto t = on(each.view());
      return sb::strided(t.data(), t.size(0), t.size(1), t.size(2), t.step(0), t.step(1), t.step(2));
    };
    const auto queries = rng.pick<index_t>({1, 3, 20});
    const auto keys = rng.pick<index_t>({0, 2, 45, 300});
    const auto q = any_tensor<sb::float16>(rng, {queries, 4, 4 * 5});
    const auto k = any_tensor<sb::bfloat16>(rng, {keys, 2, 2 * 5});
    const auto v = any_tensor<sb::float16>(rng, {keys, 2, 2 * 3}, 1);
    const placed_tensor<sb::bfloat16> out(rng, {queries, 4, 4 * 3});
    sb::attention_options<float> options = {.heads = 4, .causal = !rng.one_in(3), .key_heads = 2, .batch_group = 2};
    if (options.causal && rng.one_in(2)) options.window = rng.between(1, 40);
    attention(on.ctx, sequence(q), sequence(k), sequence(v), sequence(out), options);
    on.fetch();
    return out.result();
  });
}

TEMPLATE_TEST_CASE("a cache of keys has the CPU's bits", "", float, double, sb::float16) {
  require_cpu_bits(12, [](auto& on, random& rng) {
    using T = sb::detail::computed_as<TestType>;
    const index_t batch = rng.between(1, 3);
    const index_t heads = rng.pick({2, 6});
    auto cache = layer_for<sb::key_value_cache<TestType>, sb::gpu::key_value_cache<TestType>>(
        on, sb::key_value_cache_options{batch, 330, 2, 5, 3});
    results found{on};
    // The mirror knows an array by its address, so none may end early.
    std::list<placed<T>> arrays;
    for (int turn = 0; turn < 4; ++turn) {
      const bool is_ragged = rng.one_in(2);
      auto counts = filled<index_t>(batch, turn == 0 ? rng.pick({7, 290}) : rng.between(1, 2));
      for (index_t& count : counts) count = is_ragged ? rng.between(0, count + 1) : count;
      const auto tokens_of = [&](index_t width, int specials) -> const placed<T>& {
        const index_t tokens = std::accumulate(counts.begin(), counts.end(), index_t{0});
        return arrays.emplace_back(rng, rng.values<T>(tokens * width, 1, specials), tokens, width);
      };
      const auto& k = tokens_of(2 * 5, 0);
      const auto& v = tokens_of(2 * 3, rng.one_in(5) ? 1 : 0);
      cache.append(on.ctx, on(k.matrix()), on(v.matrix()), counts);
      for (index_t& count : counts) count = std::min<index_t>(count, 6);
      const auto& q = tokens_of(heads * 5, 0);
      const auto& out = tokens_of(heads * 3, 0);
      const auto window = rng.one_in(3) ? std::optional(rng.between(1, 280)) : std::nullopt;
      cache.attend(on.ctx, on(q.matrix()), on(out.matrix()), {.counts = counts, .window = window});
      found.keep(out);
      if (rng.one_in(2)) cache.truncate(0, cache.length(0) / 2);
    }
    return found.all;
  });
}

}  // namespace test
