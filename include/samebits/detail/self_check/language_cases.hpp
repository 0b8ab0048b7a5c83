// The self-check's cases of grouped attention, the cache of keys and values, and rotary embeddings.
// tests/generators/self_check.cpp has the same cases in plain loops.
#pragma once

#include "samebits/attention_backward.hpp"
#include "samebits/detail/self_check/values.hpp"
#include "samebits/key_value_cache.hpp"
#include "samebits/rotary.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD::self_checks {

/// 5 queries of 2 heads, which share 7 keys and see 3 each.
template <class T, class Record>
__attribute__((noinline)) void check_language(const context& ctx, Record record) {
  const std::vector<T> given[] = {data<T>(16, 60, 2), data<T>(17, 42, 2), data<T>(18, 28, 2), data<T>(19, 40)};
  const auto q = time_major(given[0].data(), 5, 1, 12);
  const auto k = time_major(given[1].data(), 7, 1, 6);
  const auto v = time_major(given[2].data(), 7, 1, 4);
  const attention_options<T> options = {.heads = 2, .causal = true, .key_heads = 1, .window = 3};
  std::vector<T> out(40);
  samebits::attention(ctx, q, k, v, time_major(out.data(), 5, 1, 8), options);
  record("attention, grouped", digest_of(out));

  const auto tokens = row_major(given[0].data(), 5, 12);
  key_value_cache<T> cache({.batch = 1, .capacity = 7, .key_heads = 1, .key_width = 6, .value_width = 4});
  cache.append(ctx, row_major(given[1].data(), 7, 6), row_major(given[2].data(), 7, 4));
  out = given[3];
  cache.attend(ctx, tokens, row_major(out.data(), 5, 8), {.window = 3});
  record("key_value_cache", digest_of(out));

  std::vector<T> found[] = {given[0], given[1], given[2]};
  samebits::attention_backward(ctx, q, k, v, time_major(given[3].data(), 5, 1, 8),
                               time_major(found[0].data(), 5, 1, 12), time_major(found[1].data(), 7, 1, 6),
                               time_major(found[2].data(), 7, 1, 4), options);
  record("attention_backward", digest_of(found[0], found[1], found[2]));

  const scattered<5> positions(index_t{1} << 24);
  const auto turned = row_major(found[0].data(), 5, 12);
  std::vector<T> frequencies(3);
  samebits::rotary_frequencies(ctx, 10000, frequencies);
  samebits::rotary(ctx, tokens, positions.values, frequencies, turned, {.heads = 2});
  record("rotary", digest_of(frequencies, found[0]));
  samebits::rotary_backward(ctx, tokens, positions.values, frequencies, turned, {2, pairing::adjacent});
  record("rotary_backward", digest_of(found[0]));
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD::self_checks
