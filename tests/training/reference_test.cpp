// The training calls against the golden digests, and against the reference with any strides, splits and values.
#include "conformance/training_vectors.hpp"
#include "reference/gru_backward.hpp"
#include "reference/optimizers.hpp"
#include "reference/random.hpp"
#include "support/harness.hpp"

using test::index_t;

namespace {

template <class Case>
void require_reference_bits(test::random& rng, const Case& c) {
  const test::outputs expected = reference::results(c);
  for (const sb::context& ctx : test::contexts()) {
    const test::outputs found = test::conformance::results<test::placed>(ctx, rng, c);
    REQUIRE(found.size() == expected.size());
    for (std::size_t output = 0; output < found.size(); ++output) {
      CAPTURE(sb::name(ctx.target()), ctx.threads(), output);
      REQUIRE(test::difference(found[output], expected[output]) == "");
    }
  }
}

}  // namespace

TEST_CASE("the training vectors hold in every floating-point mode", "[kernels]") {
  for (const sb::context& ctx : test::contexts()) {
    for (const test::mode mode : test::all_modes)
      CHECK(test::conformance::check_training(ctx, SAMEBITS_TESTS_DIR "/vectors", mode) == "");
  }
}

TEMPLATE_TEST_CASE("random numbers equal the reference", "[kernels]", float, double) {
  test::random rng(71);
  for (int round = 0; round < 25; ++round) {
    CAPTURE(round);
    const auto first = rng.pick<index_t>({0, 1, 6, (index_t{1} << 33) - 3});
    require_reference_bits(
        rng, test::random_case<TestType>{
                 rng.between(0, 2), rng.between(0, 3), rng.between(0, round % 5 == 0 ? 600 : 40), first, {&rng, 2}});
  }
}

TEMPLATE_TEST_CASE("backward passes of layers and losses equal the reference, however the batch is split",
                   "[kernels][invariance]", float, double) {
  test::random rng(72);
  for (int round = 0; round < 30; ++round) {
    CAPTURE(round);
    const bool wide = round % 10 == 9;
    require_reference_bits(rng, test::layers_case<TestType>{rng.between(round % 7 == 0 ? 0 : 1, 3),
                                                            rng.between(0, wide ? 2 : 13),
                                                            wide ? rng.between(520, 1100) : rng.between(1, 35),
                                                            rng.between(1, wide ? 2 : 9),
                                                            rng.between(0, 3),
                                                            {&rng, round % 3 == 0 ? 2 : 0}});
  }
  require_reference_bits(rng, test::layers_case<TestType>{3, 400, 2, 2, 0, {&rng}});
}

TEMPLATE_TEST_CASE("a GRU's backward pass equals the reference, however the batch is split", "[kernels][invariance]",
                   float, double) {
  test::random rng(73);
  for (int round = 0; round < 30; ++round) {
    CAPTURE(round);
    const index_t group = rng.between(0, 2);
    require_reference_bits(rng, test::recurrent_case<TestType>{rng.between(0, 9),
                                                               rng.between(round == 0 ? 0 : 1, round % 6 == 1 ? 20 : 6),
                                                               rng.between(1, 3),
                                                               rng.between(0, 2),
                                                               rng.between(0, 1),
                                                               rng.between(0, 5),
                                                               rng.between(0, 7),
                                                               group,
                                                               {&rng, round % 4 == 3 ? 1 : 0}});
  }
  require_reference_bits(rng, test::recurrent_case<TestType>{2, 90, 1, 0, 0, 2, 2, 1, {&rng}});
  require_reference_bits(rng, test::recurrent_case<TestType>{2, 2, 1, 0, 1, 2, 230, 0, {&rng}});
}

TEMPLATE_TEST_CASE("optimisers and clipping equal the reference", "[kernels]", float, double) {
  test::random rng(74);
  for (int round = 0; round < 20; ++round) {
    CAPTURE(round);
    require_reference_bits(
        rng, test::update_case<TestType>{
                 rng.between(0, round % 5 == 0 ? 3000 : 40), rng.between(1, 5000), {&rng, round % 3 == 0 ? 2 : 0}});
  }
}
