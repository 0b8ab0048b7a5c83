#include "reference/rotary.hpp"

#include "support/harness.hpp"

using test::bits;
using test::index_t;

TEMPLATE_TEST_CASE("rotary embeddings equal the contract's formula", "[kernels]", float, double) {
  using T = TestType;
  test::random rng(50);
  for (int round = 0; round < 16; ++round) {
    const index_t tokens = rng.between(0, 4);
    const index_t heads = rng.between(1, 3);
    const index_t pairs = rng.between(0, 18);
    const index_t width = 2 * pairs + rng.between(0, 1) * 3;
    const bool adjacent = round % 2 == 0;
    const bool backward = round % 4 < 2;
    const std::vector<index_t> positions = {0, 7, 8191, index_t{1} << 24};
    const auto values = rng.values<T>(tokens * heads * width, 2, 3);
    const sb::rotary_options options = {heads, adjacent ? sb::pairing::adjacent : sb::pairing::halves};
    const auto frequencies = reference::rotary_frequencies<T>(100000, pairs);
    const auto expected =
        reference::rotary(values, {positions.begin(), positions.begin() + tokens}, frequencies, options, backward);
    for (const sb::context& ctx : test::contexts()) {
      CAPTURE(sb::name(ctx.target()), round);
      const test::placed found(rng, test::filled<T>(pairs, 7));
      sb::rotary_frequencies(ctx, 100000, found.vector());
      REQUIRE_SAME_BITS(found.result(), frequencies);
      const test::placed x(rng, values, tokens, heads * width);
      const test::placed y(rng, values, tokens, heads * width);
      const auto in = rng.one_in(2) ? x.matrix() : y.matrix();
      const auto own = test::part(positions, 0, tokens);
      backward ? sb::rotary_backward(ctx, in, own, found.vector(), y.matrix(), options)
               : sb::rotary(ctx, in, own, found.vector(), y.matrix(), options);
      REQUIRE_SAME_BITS(y.result(), expected);
    }
  }
}

TEST_CASE("rotary embeddings refuse bad input by name, and write nothing") {
  auto v = test::filled(100, 1.0F);
  const auto x = sb::row_major(v.data(), 2, 8);
  const auto frequencies = sb::strided(&v[50], 3, 1);
  const std::vector<int> positions = {1, 2};
  CHECK_REFUSED(sb::rotary(x, positions, frequencies, x, {.heads = 3}),
                "heads is 3, but must be positive and divide the width, 8");
  CHECK_REFUSED(sb::rotary(x, positions, frequencies, x, {.heads = 2}),
                "there are 3 frequencies, but a head of 4 values");
  CHECK_REFUSED(sb::rotary(x, std::vector{1}, frequencies, x), "positions is 1 long, but there are 2 tokens");
  CHECK_REFUSED(sb::rotary(x, std::vector{1, -1}, frequencies, x), "positions[1] is -1");
  CHECK_REFUSED(sb::rotary(x, std::vector{1, (1 << 24) + 1}, frequencies, x), "must be from 0 to 2^24");
  CHECK_REFUSED(sb::rotary(x, positions, frequencies, sb::row_major(&v[1], 2, 8)), "overlap");
  CHECK_REFUSED(sb::rotary_frequencies(-2, frequencies), "base must be positive and finite");
  REQUIRE_SAME_BITS(bits(v), test::filled(100, 1.0F));
}
