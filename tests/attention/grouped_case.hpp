// A call of attention with grouped heads and a window.
#pragma once

#include <samebits/attention.hpp>

#include "reference/grouped_attention.hpp"
#include "support/assertions.hpp"
#include "support/placed.hpp"

namespace test {

template <class T>
struct grouped_case {
  /// Its K and V have the columns of the key heads alone.
  attention_case<T> given;
  index_t key_heads;
  std::optional<index_t> window;

  static grouped_case random(test::random& rng, int round) {
    const bool many_keys = round % 3 == 0;
    const index_t key_heads = many_keys ? 1 : rng.between(1, 2);
    const index_t group = round % 20 == 1 ? 50 : rng.between(1, 3);
    const index_t queries = rng.one_in(3) || group > 3 ? rng.between(1, 2) : rng.between(0, 30);
    attention_case<T> c(queries, many_keys ? rng.between(250, 700) : rng.between(0, 40), key_heads * group,
                        round % 20 == 2 ? 270 : rng.between(0, 9), rng.pick<index_t>({3, 5, 16}), "plain");
    c.causal = !rng.one_in(4);
    c.k = rng.values<T>(c.keys * key_heads * c.key_width, 1, rng.one_in(6) ? 1 : 0);
    c.v = rng.values<T>(c.keys * key_heads * c.value_width, 1, rng.one_in(4) ? 1 : 0);
    if (rng.one_in(4)) c.mask.resize(static_cast<std::size_t>(c.keys));
    for (auto& entry : c.mask) entry = rng.one_in(9) ? 0 : 1;
    if (rng.one_in(3)) c.bias = rng.values<T>(c.heads * c.queries * c.keys);
    for (T& entry : c.bias) entry = rng.one_in(4) ? -std::numeric_limits<T>::infinity() : entry;
    const bool has_window = c.causal && !rng.one_in(3);
    return {c, key_heads, has_window ? std::optional(rng.between(1, c.keys + 2)) : std::nullopt};
  }

  attention_case<T> ungrouped() const { return reference::ungrouped(given, key_heads, window); }
  std::vector<T> expected() const { return reference::attention(ungrouped()); }

  /// With operands in random layouts.
  template <class Context>
  auto run(const Context& ctx, test::random& rng) const {
    const attention_case<T>& c = given;
    const placed q(rng, c.q, {c.queries, 1, c.heads * c.key_width});
    const placed k(rng, c.k, {c.keys, 1, key_heads * c.key_width});
    const placed v(rng, c.v, {c.keys, 1, key_heads * c.value_width});
    const placed bias(rng, c.bias, {c.bias.empty() ? 0 : c.heads, c.queries, c.keys});
    const placed out(rng, filled<T>(c.queries * c.heads * c.value_width, 7), {c.queries, 1, c.heads * c.value_width});
    samebits::attention_options<T> options = {
        .heads = c.heads, .causal = c.causal, .key_heads = key_heads, .window = window};
    if (!c.mask.empty()) options.key_mask = c.mask;
    if (!c.bias.empty()) options.bias = bias.sequence();
    attention(ctx, q.sequence(), k.sequence(), v.sequence(), out.sequence(), options);
    return out.result();
  }
};

}  // namespace test
