#include <samebits/linear.hpp>

#include "reference/products.hpp"
#include "support/harness.hpp"

using test::index_t;

TEMPLATE_TEST_CASE("linear equals the reference, packed and from views", "[kernels]", float, double) {
  using T = TestType;
  test::random rng(5);
  for (int round = 0; round < 150; ++round) {
    const index_t rows = rng.between(0, 15);
    const index_t inputs = rng.one_in(4) ? rng.between(250, 530) : rng.between(0, 40);
    const index_t outputs = rng.one_in(20) ? rng.between(400, 900) : rng.between(0, 70);
    const int specials = rng.one_in(3) ? 2 : 0;
    const auto x = rng.values<T>(rows * inputs, 0, specials);
    const auto w = rng.values<T>(outputs * inputs, 0, specials);
    const auto b = rng.values<T>(rng.one_in(3) ? 0 : outputs, 0, specials);
    const auto expected = reference::linear(rows, inputs, outputs, x.data(), w, b);
    const test::placed in(rng, x, rows, inputs);
    const test::placed weight(rng, w, outputs, inputs);
    const test::placed bias(rng, b);
    const sb::linear<T> layer(weight.matrix(), bias.vector());
    for (const sb::context& ctx : test::contexts()) {
      CAPTURE(sb::name(ctx.target()), rows, inputs, outputs);
      const test::placed packed(rng, test::filled<T>(rows * outputs, 7), rows, outputs);
      const test::placed direct(rng, test::filled<T>(rows * outputs, 7), rows, outputs);
      layer(ctx, in.matrix(), packed.matrix());
      sb::linear_forward(ctx, in.matrix(), weight.matrix(), bias.vector(), direct.matrix());
      REQUIRE_SAME_BITS(packed.result(), expected);
      REQUIRE_SAME_BITS(direct.result(), expected);
    }
  }
}

TEMPLATE_TEST_CASE("a row of linear does not depend on its batch, position or neighbours", "[kernels][invariance]",
                   float, double) {
  using T = TestType;
  constexpr index_t inputs = 260;
  test::random rng(6);
  for (const index_t outputs : {3, 21}) {
    const auto x = rng.values<T>(inputs);
    const auto w = rng.values<T>(outputs * inputs);
    const auto bias = rng.values<T>(outputs);
    const auto weight = sb::row_major(w.data(), outputs, inputs);
    const sb::linear<T> layer(weight, bias);
    auto alone = test::filled<T>(outputs);
    layer(sb::row_major(x.data(), 1, inputs), sb::row_major(alone.data(), 1, outputs));
    for (const index_t batch : {1, 2, 3, 4, 5, 6, 7, 8, 9, 11, 12, 13, 15, 16, 17, 21, 22, 47, 48, 49, 97, 257, 1025}) {
      const auto row = rng.pick<index_t>({0, batch - 1, rng.between(0, batch - 1)});
      auto all = test::filled<T>(batch * inputs, NAN);
      std::copy(x.begin(), x.end(), all.begin() + row * inputs);
      for (const sb::context& ctx : test::contexts()) {
        CAPTURE(sb::name(ctx.target()), outputs, batch, row);
        auto packed = test::filled<T>(batch * outputs);
        auto direct = packed;
        layer(ctx, sb::row_major(all.data(), batch, inputs), sb::row_major(packed.data(), batch, outputs));
        sb::linear_forward(ctx, sb::row_major(all.data(), batch, inputs), weight, bias,
                           sb::row_major(direct.data(), batch, outputs));
        REQUIRE_SAME_BITS(test::bits(test::part(packed, row * outputs, outputs)), alone);
        REQUIRE_SAME_BITS(test::bits(direct), packed);
      }
    }
  }
}

TEST_CASE("a linear layer owns its weights, and copies and moves leave it usable") {
  std::vector<float> w = {2, 3};
  sb::linear<float> layer(sb::row_major(w.data(), 1, 2));
  w = {0, 0};
  sb::linear<float> other(sb::row_major(w.data(), 2, 1));
  other = std::move(layer);  // NOLINT(performance-move-const-arg)
  const float x[] = {10, 100};
  for (const sb::linear<float>& each : {layer, other}) {  // NOLINT(bugprone-use-after-move)
    float y = 0;
    each(sb::row_major(x, 1, each.input_size()), sb::row_major(&y, 1, each.output_size()));
    CHECK(y == 320);
  }
}

TEST_CASE("linear refuses wrong shapes and overlap, and writes nothing") {
  auto memory = test::data<float>(1, 100);
  const auto before = memory;
  const auto at = [&](int offset, int rows, int cols) { return sb::row_major(memory.data() + offset, rows, cols); };
  const sb::linear<float> layer(at(0, 3, 4));
  CHECK_REFUSED(sb::linear<float>(at(0, 3, 4), at(20, 1, 4).row(0)), "bias is 4 long, but must be 3 long");
  CHECK_REFUSED(sb::linear<float>(sb::strided(memory.data(), index_t{1} << 62, 0, 0, 0)), "too large");
  CHECK_REFUSED(layer(at(20, 2, 5), at(50, 2, 3)), "X is 2 x 5, but must be 2 x 4");
  CHECK_REFUSED(layer(at(20, 2, 4), at(50, 3, 3)), "Y is 3 x 3, but must be 2 x 3");
  CHECK_REFUSED(layer(at(20, 2, 4), at(27, 2, 3)), "Y is 2 x 3 and X is 2 x 4: they overlap");
  CHECK_REFUSED(sb::linear_forward(at(20, 2, 4), at(0, 3, 4), {}, at(11, 2, 3)), "and W is 3 x 4: they overlap");
  CHECK_REFUSED(sb::linear_forward(at(20, 2, 4), at(0, 3, 4), at(55, 1, 3).row(0), at(50, 2, 3)),
                "and bias is 3 long: they overlap");
  REQUIRE_SAME_BITS(test::bits(memory), before);
}

TEMPLATE_TEST_CASE("a layer gives back each row of its weights", "", double, sb::bfloat16) {
  using T = sb::detail::computed_as<TestType>;
  for (const index_t outputs : {3, 150}) {
    std::vector<TestType> weights;
    for (const T value : test::data<T>(1, outputs * 300)) weights.push_back(static_cast<TestType>(value));
    const sb::linear<TestType> layer(sb::row_major(weights.data(), outputs, 300));
    std::vector<T> found(weights.size());
    for (index_t i = 0; i < outputs; ++i) layer.copy_row(i, sb::row_major(found.data(), outputs, 300).row(i));
    CHECK(std::ranges::equal(found, weights, [](T a, TestType b) { return a == static_cast<T>(b); }));
    CHECK_REFUSED(layer.copy_row(outputs, sb::strided(found.data(), 300, 1)), "but the layer has");
    CHECK_REFUSED(layer.copy_row(0, sb::strided(found.data(), 299, 1)), "row is 299 long");
  }
}
