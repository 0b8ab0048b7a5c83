#include <samebits/attention_backward.hpp>
#include <thread>

#include "attention/grouped_case.hpp"
#include "support/harness.hpp"

using test::bits;
using test::index_t;

TEMPLATE_TEST_CASE("attention's gradients equal the contract's formulas", "", float, double) {
  using T = TestType;
  test::random rng(51);
  for (int round = 0; round < 30; ++round) {
    auto all = test::grouped_case<T>::random(rng, round);
    if (round == 4) all = {test::attention_case<T>(530, 40, 1, 3, 2, "masked"), 1, {}};
    const test::attention_case<T>& c = all.given;
    const auto d_out = rng.values<T>(c.queries * c.heads * c.value_width, 1);
    const auto place = [&](const std::vector<T>& values, index_t length, index_t cols) {
      return test::placed<T>(rng, values, {length, 1, cols});
    };
    const auto q = place(c.q, c.queries, c.heads * c.key_width);
    const auto k = place(c.k, c.keys, all.key_heads * c.key_width);
    const auto v = place(c.v, c.keys, all.key_heads * c.value_width);
    const auto g = place(d_out, c.queries, c.heads * c.value_width);
    const auto dq = place(c.q, c.queries, c.heads * c.key_width);
    const auto dk = place(c.k, c.keys, all.key_heads * c.key_width);
    const auto dv = place(c.v, c.keys, all.key_heads * c.value_width);
    sb::attention_options<T> options = {
        .heads = c.heads, .causal = c.causal, .key_heads = all.key_heads, .window = all.window};
    if (!c.mask.empty()) options.key_mask = c.mask;
    if (!c.bias.empty()) options.bias = sb::time_major(c.bias.data(), c.heads, c.queries, c.keys);
    sb::attention_backward(q.sequence(), k.sequence(), v.sequence(), g.sequence(), dq.sequence(), dk.sequence(),
                           dv.sequence(), options);
    const auto expected = reference::attention_backward(all.ungrouped(), all.key_heads, d_out);
    CAPTURE(round);
    REQUIRE_SAME_BITS(dq.result(), expected[0]);
    REQUIRE_SAME_BITS(dk.result(), expected[1]);
    REQUIRE_SAME_BITS(dv.result(), expected[2]);
  }
}

TEST_CASE("the memory of attention's backward pass grows with the length, not its square") {
  const auto bytes_for = [](index_t length) {
    auto all = test::filled(4 * 2 * length, 1.0F);
    const auto at = [&](index_t i) { return sb::time_major(all.data() + i * 2 * length, length, 1, 2); };
    std::size_t bytes = 0;
    std::thread([&] {
      sb::attention_backward(at(0), at(0), at(0), at(0), at(1), at(2), at(3));
      bytes = test::allocated().bytes;
    }).join();
    return bytes;
  };
  CHECK(bytes_for(1500) <= 6 * bytes_for(300));
}

TEST_CASE("attention's backward pass refuses wrong shapes and overlaps, and writes nothing") {
  auto v = test::filled(100, 1.0F);
  const auto at = [&](std::size_t first, int cols = 2) { return sb::time_major(&v[first], 3, 1, cols); };
  CHECK_REFUSED(sb::attention_backward(at(0), at(0), at(0), at(0, 3), at(10), at(20), at(30)), "d_out is 3 x 1 x 3");
  CHECK_REFUSED(sb::attention_backward(at(0), at(0), at(0), at(0), at(10), at(20, 3), at(30)), "dK is 3 x 1 x 3");
  CHECK_REFUSED(sb::attention_backward(at(0), at(0), at(0), at(0), at(10), at(20), at(12)), "they overlap");
  REQUIRE_SAME_BITS(bits(v), test::filled(100, 1.0F));
}
