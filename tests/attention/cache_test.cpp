#include <samebits/key_value_cache.hpp>
#include <thread>

#include "support/harness.hpp"

using test::bits;
using test::index_t;

TEMPLATE_TEST_CASE("a cache gives the bits of attention on what it holds, however that was appended", "[kernels]",
                   float, double, sb::bfloat16, sb::float16) {
  using T = sb::detail::computed_as<TestType>;
  constexpr index_t batch = 3;
  constexpr index_t capacity = 330;
  test::random rng(49);
  for (const sb::context& ctx : test::contexts()) {
    const index_t key_width = rng.between(1, 9);
    const auto value_width = rng.pick<index_t>({5, 16});
    const index_t heads = 2 * rng.between(1, 3);
    sb::key_value_cache<TestType> cache({batch, capacity, 2, key_width, value_width});
    std::vector<T> keys[batch];
    std::vector<T> values[batch];
    const auto rounded = [](std::vector<T> all) {
      for (T& each : all) each = static_cast<T>(static_cast<TestType>(each));
      return all;
    };
    for (int round = 0; round < 10; ++round) {
      index_t counts[batch];
      index_t tokens = 0;
      for (index_t row = 0; row < batch; ++row) {
        if (rng.one_in(3)) cache.truncate(row, std::max<index_t>(cache.length(row) - rng.between(0, 20), 0));
        const auto wanted = rng.pick<index_t>({0, 1, 1, 4, round == row ? 270 : 20});
        tokens += counts[row] = std::min(wanted, capacity - cache.length(row));
      }
      const auto new_keys = rng.values<T>(tokens * 2 * key_width, 1);
      const auto new_values = rng.values<T>(tokens * 2 * value_width, 1, tokens < 9 ? 9 : 0);
      const test::placed k(rng, new_keys, tokens, 2 * key_width);
      const test::placed v(rng, new_values, tokens, 2 * value_width);
      const test::placed q(rng, rng.values<T>(tokens * heads * key_width, 1), tokens, heads * key_width);
      const test::placed out(rng, test::filled<T>(tokens * heads * value_width, 7), tokens, heads * value_width);
      const auto window = rng.one_in(2) ? std::optional(rng.pick<index_t>({3, 260})) : std::nullopt;
      cache.append(ctx, k.matrix(), v.matrix(), counts);
      cache.attend(ctx, q.matrix(), out.matrix(), {.counts = counts, .window = window});

      auto expected = test::filled<T>(tokens * heads * value_width);
      for (index_t row = 0, first = 0; row < batch; first += counts[row++]) {
        const auto keep = [&](std::vector<T>& held, const std::vector<T>& added, index_t width) {
          held.resize(static_cast<std::size_t>((cache.length(row) - counts[row]) * width));
          const auto own = rounded({added.begin() + first * width, added.begin() + (first + counts[row]) * width});
          held.insert(held.end(), own.begin(), own.end());
          return sb::row_major(held.data(), cache.length(row), width);
        };
        sb::attention(q.matrix().slice_rows(first, counts[row]), keep(keys[row], new_keys, 2 * key_width),
                      keep(values[row], new_values, 2 * value_width),
                      sb::row_major(expected.data(), tokens, heads * value_width).slice_rows(first, counts[row]),
                      {.heads = heads, .causal = true, .key_heads = 2, .window = window});
      }
      CAPTURE(sb::name(ctx.target()), round);
      REQUIRE_SAME_BITS(out.result(), expected);
    }
  }
}

TEST_CASE("a value that overflows a 16-bit cache reaches no earlier query") {
  sb::key_value_cache<sb::float16> cache({.capacity = 2, .key_width = 1});
  const float zeros[] = {0, 0};
  const float values[] = {3, 1e9F};
  float out[2] = {};
  cache.append(sb::row_major(zeros, 2, 1), sb::row_major(values, 2, 1));
  cache.attend(sb::row_major(zeros, 2, 1), sb::row_major(out, 2, 1));
  CHECK(out[0] == 3);
  CHECK(std::isinf(out[1]));
}

TEST_CASE("a step of decoding with a workspace does not allocate") {
  sb::key_value_cache<sb::bfloat16> cache({.batch = 2, .capacity = 600, .key_heads = 2, .key_width = 8});
  sb::workspace space = cache.prepare(6, 1);
  const auto x = test::data<float>(1, 2 * 48);
  std::vector<float> out(x.size());
  const sb::context ctx;
  std::size_t bytes = 1;
  std::thread([&] {
    for (int t = 0; t < 600; ++t) {
      cache.append(ctx, sb::row_major(x.data(), 2, 16), sb::row_major(x.data(), 2, 16));
      cache.attend(ctx, sb::row_major(x.data(), 2, 48), sb::row_major(out.data(), 2, 48), {.scratch = &space});
    }
    bytes = test::allocated().bytes;
  }).join();
  CHECK(bytes == 0);
  CHECK(cache.length(1) == 600);
}

TEST_CASE("a cache refuses bad input by name, and stays as it was") {
  using cache_type = sb::key_value_cache<float>;
  cache_type cache({.batch = 2, .capacity = 3, .key_heads = 2, .key_width = 2});
  auto v = test::filled(200, 1.0F);
  const auto at = [&](std::size_t first, int rows, int cols) { return sb::row_major(&v[first], rows, cols); };
  cache.append(at(0, 3, 4), at(0, 3, 4), std::vector{1, 2});
  CHECK_REFUSED(cache.append(at(0, 4, 4), at(0, 4, 4)),
                "the cache is full: sequence 1 has 2 of 3 tokens, and cannot take 2 more");
  CHECK_REFUSED(cache.append(at(0, 3, 4), at(0, 3, 4)), "3 tokens do not divide among 2 sequences");
  CHECK_REFUSED(cache.append(at(0, 2, 5), at(0, 2, 4)), "K is 2 x 5, but must be 2 x 4");
  CHECK_REFUSED(cache.append(at(0, 2, 4), at(0, 1, 4)), "V is 1 x 4, but must be 2 x 4");
  CHECK_REFUSED(cache.append(at(0, 2, 4), at(0, 2, 4), std::vector{2}), "counts is 1 long");
  CHECK_REFUSED(cache.append(at(0, 2, 4), at(0, 2, 4), std::vector{-1, 3}), "counts[0] is -1");
  CHECK_REFUSED(cache.append(at(0, 2, 4), at(0, 2, 4), std::vector{1, 0}), "counts must add up to the 2 tokens");
  CHECK_REFUSED(cache.truncate(0, 2), "length is 2, but must be from 0 to the sequence's 1");
  CHECK_REFUSED(cache.truncate(2, 0), "sequence is 2, but the cache has 2");
  CHECK_REFUSED(cache.attend(at(0, 2, 6), at(100, 2, 6)),
                "Q is 6 wide, but its heads of 2 must be a multiple of the 2 key heads");
  CHECK_REFUSED(cache.attend(at(0, 4, 4), at(100, 4, 4)), "sequence 0 has 2 queries, but holds 1 tokens");
  CHECK_REFUSED(cache.attend(at(0, 2, 4), at(4, 2, 4)), "they overlap");
  sb::workspace space = cache.prepare(2, 0);
  CHECK_REFUSED(cache.attend(at(0, 2, 4), at(100, 2, 4), {.scratch = &space}), "scratch was prepared for");
  CHECK_REFUSED(cache.prepare(3, 1), "divide heads, 3");
  CHECK_REFUSED(cache_type({.key_width = 2}), "capacity is 0");
  CHECK_REFUSED(cache_type({index_t{1} << 30, index_t{1} << 30, 1, 1}), "too large for any memory");
  CHECK((cache.length(0) == 1 && cache.length(1) == 2));
  REQUIRE_SAME_BITS(bits(v), test::filled(200, 1.0F));
}
