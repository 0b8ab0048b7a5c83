// Grouped attention with its backward pass, the cache of keys and values, and rotary embeddings.
#pragma once

#include "compatibility/transcript.hpp"

namespace test::compatibility::release_0_3 {

template <class T, class Stored>
void language_in(transcript& record, const sb::context& ctx) {
  const std::vector<T> values = data<T>(1, 200);
  std::vector<T> all(200);
#define NOTE_ALL(...) NOTE_AFTER(all, __VA_ARGS__)
  const auto q = sb::time_major(values.data(), 5, 2, 8);
  const auto k = sb::time_major(values.data() + 80, 7, 1, 4);
  const auto out = sb::time_major(all.data(), 5, 2, 8);
  const sb::attention_options<T> grouped = {.heads = 4, .causal = true, .key_heads = 2, .window = 3, .batch_group = 2};
  NOTE_ALL(sb::attention(ctx, q, k, k, out, grouped));
  const auto dk = sb::time_major(all.data() + 80, 7, 1, 4);
  const auto dv = sb::time_major(all.data() + 120, 7, 1, 4);
  NOTE_ALL(sb::attention_backward(ctx, q, k, k, q, out, dk, dv, grouped));
  NOTE_ALL(sb::attention_backward(k, k, k, k, sb::time_major(all.data(), 7, 1, 4), dk, dv));

  const auto x = sb::row_major(values.data(), 6, 8);
  const auto y = sb::row_major(all.data(), 6, 8);
  const auto frequencies = sb::strided(all.data() + 190, 2, 1);
  const int positions[] = {0, 1, 2, 3, 70, 100000};
  NOTE_ALL(sb::rotary_frequencies(ctx, 500, frequencies));
  NOTE_ALL(
      sb::rotary(ctx, x, positions, frequencies, y, sb::rotary_options{.heads = 2, .pairing = sb::pairing::halves}));
  NOTE_ALL(sb::rotary_frequencies(10000, frequencies),
           sb::rotary(x, positions, frequencies, y, {.pairing = sb::pairing::adjacent}));
  NOTE_ALL(sb::rotary_backward(ctx, x, positions, frequencies, y), sb::rotary_backward(y, positions, frequencies, y));

  sb::key_value_cache<Stored> cache(
      sb::key_value_cache_options{.batch = 2, .capacity = 9, .key_heads = 2, .key_width = 2, .value_width = 2});
  sb::workspace space = cache.prepare(4, 4);
  const int counts[] = {4, 2};
  NOTE_ALL(cache.append(x.slice_cols(0, 4), x.slice_cols(4, 4)), cache.attend(x, y));
  NOTE_ALL(cache.truncate(1, 2), cache.append(ctx, x.slice_cols(4, 4), x.slice_cols(0, 4), counts),
           cache.attend(ctx, x, y,
                        sb::cached_attention_options<T>{.counts = counts, .window = 5, .scale = 2, .scratch = &space}));
  NOTE(cache.batch(), cache.capacity(), cache.length(), cache.length(1), cache.bytes() > 0);
  NOTE_ALL(sb::linear<T>(x).copy_row(4, y.row(0)));
#undef NOTE_ALL
}

inline void language(transcript& record, const sb::context& ctx) {
  language_in<float, sb::float16>(record, ctx);
  language_in<double, double>(record, ctx);

  const std::vector<float> values = data<float>(1, 24);
  std::vector<sb::bfloat16> narrow(24);
  std::vector<float> out(24);
  sb::convert(values, narrow);
  const auto m = sb::row_major(narrow.data(), 6, 4);
  const auto s = sb::time_major(narrow.data(), 3, 2, 4);
  NOTE_AFTER(out, sb::attention(m, m, m, sb::row_major(out.data(), 6, 4), {.causal = true}));
  NOTE_AFTER(out, sb::attention(ctx, s, s, s, sb::time_major(out.data(), 3, 2, 4)));
}

}  // namespace test::compatibility::release_0_3
