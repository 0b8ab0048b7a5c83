#include <samebits/arith/sigmoid.hpp>
#include <samebits/arith/tanh.hpp>
#include <samebits/math.hpp>

#include "reference/functions.hpp"
#include "support/harness.hpp"

using test::index_t;

namespace {

void check_functions(test::random& rng, const std::vector<float>& x) {
  auto sigmoids = x;
  auto tanhs = x;
  for (float& v : sigmoids) v = reference::sigmoid(v);
  for (float& v : tanhs) v = reference::tanh(v);
  for (const sb::context& ctx : test::contexts()) {
    CAPTURE(sb::name(ctx.target()), x.size());
    const test::placed in(rng, x);
    const test::placed out(rng, x);
    sb::sigmoid(ctx, in.vector(), out.vector());
    REQUIRE_SAME_BITS(out.result(), sigmoids);
    sb::tanh(ctx, in.vector(), in.vector());
    REQUIRE_SAME_BITS(in.result(), tanhs);
  }
}

}  // namespace

TEST_CASE("the functions are correctly rounded at any length, stride and binade", "[kernels]") {
  test::random rng(7);
  for (index_t count = 0; count < 70; ++count)
    check_functions(rng, rng.values<float>(count, static_cast<int>(count % 9), 2));
  std::vector<float> any_bits(20000);
  for (float& v : any_bits) v = test::from_bits<float>(rng.next());
  check_functions(rng, any_bits);
}

TEST_CASE("the functions are correctly rounded next to ties", "[kernels]") {
  // For these, 1/2 + x/4 lies exactly between two floats, and only the cubic term decides.
  test::random rng(8);
  std::vector<float> x;
  for (int odd = 1; odd < 600; odd += 2)
    x.insert(x.end(), {std::ldexp(static_cast<float>(odd), -23), -std::ldexp(static_cast<float>(odd), -24), 0.25F});
  check_functions(rng, x);
}

TEST_CASE("the fast paths keep their error bounds, and the accurate paths agree with the reference") {
  using namespace sb::detail;
  test::random rng(9);
  for (const int scale : {-100, -20, -8, 0, 2, 4, 7}) {
    for (const float x : rng.values<float>(500, scale)) {
      CAPTURE(x);
      const float size = std::abs(x);
      REQUIRE(sigmoid_function::accurate(x) == test::bits(reference::sigmoid(x)));
      REQUIRE(tanh_function::accurate(size) == test::bits(reference::tanh(size)));
      REQUIRE(reference::sigmoid_error(x, sigmoid_function::estimate(one_lane<double>{x}).value) <
              sigmoid_function::error_bound);
      REQUIRE(reference::tanh_error(size, tanh_function::estimate(one_lane<double>{size}).value) <
              tanh_function::error_bound);
    }
  }
}

TEST_CASE("the functions take single values, ranges and matrices") {
  CHECK(test::bits(sb::tanh(0.5F)) == test::bits(reference::tanh(0.5F)));
  CHECK(test::bits(sb::sigmoid(test::contexts().back(), -3.0F)) == test::bits(reference::sigmoid(-3.0F)));
  const float x[] = {1, 2, 3, 4};
  std::vector<float> y(4);
  sb::tanh(sb::row_major(x, 2, 2), sb::col_major(y.data(), 2, 2));
  CHECK(y == std::vector{sb::tanh(1.0F), sb::tanh(3.0F), sb::tanh(2.0F), sb::tanh(4.0F)});
  sb::sigmoid(x, y);
  CHECK(y[3] == sb::sigmoid(4.0F));
}

TEST_CASE("the functions refuse wrong shapes and partial overlap, and write nothing") {
  auto v = test::data<float>(1, 10);
  const auto before = v;
  CHECK_REFUSED(sb::tanh(sb::strided(v.data(), 3, 1), sb::strided(&v[5], 4, 1)),
                "samebits::tanh: x is 3 long and y is 4 long");
  CHECK_REFUSED(sb::sigmoid(sb::strided(v.data(), 4, 1), sb::strided(&v[1], 4, 1)), "they overlap");
  CHECK_REFUSED(sb::sigmoid(sb::strided(v.data(), 4, 1), sb::strided(&v[3], 4, -1)), "they overlap");
  CHECK_REFUSED(sb::tanh(sb::strided(v.data(), 4, 0), sb::strided(v.data(), 4, 0)), "with itself");
  REQUIRE_SAME_BITS(test::bits(v), before);
}
