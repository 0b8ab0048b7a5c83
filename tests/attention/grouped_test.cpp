#include <samebits/attention.hpp>
#include <samebits/convert.hpp>
#include <samebits/digest.hpp>
#include <thread>

#include "attention/grouped_case.hpp"
#include "support/harness.hpp"

using test::bits;
using test::index_t;

TEMPLATE_TEST_CASE("grouped heads and windows equal the reference on repeated heads and a bias", "[kernels]", float,
                   double) {
  test::random rng(46);
  for (int round = 0; round < 60; ++round) {
    const auto c = test::grouped_case<TestType>::random(rng, round);
    const auto expected = c.expected();
    for (const sb::context& ctx : test::contexts()) {
      CAPTURE(sb::name(ctx.target()), round);
      REQUIRE_SAME_BITS(c.run(ctx, rng), expected);
    }
  }
}

TEMPLATE_TEST_CASE("queries whose blocks of keys lie far apart equal the reference", "[kernels]", float, double) {
  using T = TestType;
  test::random rng(47);
  test::attention_case<T> c(12, 2400, 1, 3, 5, "biased");
  for (index_t i = 0; i < c.queries; ++i) {
    for (index_t j = 0; j < c.keys; ++j)
      c.bias.data()[i * c.keys + j] = j / 300 == i % 8 && j % 29 != 0 ? 1 : -INFINITY;
  }
  const auto expected = reference::attention(c);
  for (const sb::context& ctx : test::contexts()) {
    auto out = test::filled<T>(12 * 5, 7);
    sb::attention(ctx, sb::row_major(c.q.data(), 12, 3), sb::row_major(c.k.data(), 2400, 3),
                  sb::row_major(c.v.data(), 2400, 5), sb::row_major(out.data(), 12, 5),
                  {.bias = sb::row_major(c.bias.data(), 12, 2400)});
    REQUIRE_SAME_BITS(bits(out), expected);
  }
}

TEST_CASE("a group of rows of the batch shares its keys and their mask") {
  const auto q = test::data<float>(1, 5 * 6 * 8);
  const auto k = test::data<float>(2, 9 * 2 * 4);
  const std::vector<int> mask = {1, 0, 1, 1, 1, 0, 1, 1, 1, 0, 0, 1, 1, 1, 1, 1, 1, 0};
  const auto queries = sb::time_major(q.data(), 5, 6, 8);
  const auto keys = sb::time_major(k.data(), 9, 2, 4);
  std::vector<float> together(q.size());
  std::vector<float> alone(q.size());
  sb::attention(queries, keys, keys, sb::time_major(together.data(), 5, 6, 8),
                {.heads = 2, .key_mask = mask, .key_heads = 1, .batch_group = 3});
  for (int row = 0; row < 6; ++row) {
    const auto own = keys.slice_rows(row / 3, 1);
    sb::attention(queries.slice_rows(row, 1), own, own, sb::time_major(alone.data(), 5, 6, 8).slice_rows(row, 1),
                  {.heads = 2, .key_mask = test::part(mask, row / 3 * 9, 9), .key_heads = 1});
  }
  REQUIRE_SAME_BITS(bits(together), alone);
}

TEMPLATE_TEST_CASE("attention on 16-bit arrays has the bits of float on their values", "[kernels]", sb::bfloat16,
                   sb::float16) {
  using H = TestType;
  test::random rng(48);
  for (const index_t queries : {1, 3, 50}) {
    const auto given = rng.values<float>(300 * 40, 1);
    std::vector<H> narrow(given.size());
    std::vector<float> wide(given.size());
    sb::convert(given, narrow);
    sb::convert(narrow, wide);
    const auto x = sb::row_major(narrow.data(), 300, 40);
    const auto y = sb::row_major(wide.data(), 300, 40);
    const sb::attention_options<float> options = {.heads = 4, .causal = true, .key_heads = 2};
    auto expected = test::filled<float>(queries * 40);
    sb::attention(y.slice_rows(0, queries), y.slice_cols(0, 20), y.slice_cols(20, 20),
                  sb::row_major(expected.data(), queries, 40), options);
    std::vector<H> rounded(expected.size());
    sb::convert(expected, rounded);
    for (const sb::context& ctx : test::contexts()) {
      std::vector<float> floats(expected.size());
      std::vector<H> halves(expected.size());
      sb::attention(ctx, y.slice_rows(0, queries), x.slice_cols(0, 20), x.slice_cols(20, 20),
                    sb::row_major(floats.data(), queries, 40), options);
      sb::attention(ctx, x.slice_rows(0, queries), x.slice_cols(0, 20), y.slice_cols(20, 20),
                    sb::row_major(halves.data(), queries, 40), options);
      REQUIRE_SAME_BITS(bits(floats), expected);
      REQUIRE(sb::digest(halves) == sb::digest(rounded));
    }
  }
}

TEST_CASE("one query copies neither its keys nor its values") {
  constexpr index_t keys = 20000;
  const auto x = test::filled(keys * 64, 0.5F);
  auto out = test::filled<float>(64);
  std::size_t bytes = 0;
  std::thread([&] {
    const auto all = sb::row_major(x.data(), keys, 64);
    sb::attention(all.slice_rows(0, 1), all, all, sb::row_major(out.data(), 1, 64));
    bytes = test::allocated().bytes;
  }).join();
  CHECK(bytes < x.size() * sizeof(float) / 16);
  CHECK(out[63] == 0.5F);
}

TEST_CASE("attention refuses groups that do not divide, and a window without a place") {
  auto v = test::filled(200, 1.0F);
  const auto q = sb::row_major(v.data(), 2, 6);
  const auto k = sb::row_major(&v[20], 3, 2);
  const auto out = sb::row_major(&v[100], 2, 6);
  CHECK_REFUSED(sb::attention(q, k, k, out, {.heads = 3, .key_heads = 2}),
                "key_heads is 2, but must be positive and divide heads, 3");
  CHECK_REFUSED(sb::attention(q, k, k, out, {.heads = 3, .key_heads = 0}), "key_heads is 0");
  CHECK_REFUSED(sb::attention(q, k, k, out, {.heads = 2, .key_heads = 1}), "K is 3 x 2, but must be 3 x 3");
  CHECK_REFUSED(sb::attention(q, q, q, out, {.batch_group = 2}),
                "batch_group is 2, but must be positive and divide the batch, 1");
  CHECK_REFUSED(sb::attention(q, q, q, out, {.window = 2}), "window needs causal");
  CHECK_REFUSED(sb::attention(q, q, q, out, {.causal = true, .window = 0}), "window is 0");
  REQUIRE_SAME_BITS(bits(v), test::filled(200, 1.0F));
}
