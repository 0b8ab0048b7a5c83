#include <cmath>
#include <samebits/detail/lanes/integer_fused.hpp>
#include <samebits/detail/lanes/one_lane.hpp>

#include "reference/products.hpp"
#include "support/harness.hpp"

TEST_CASE("the software float FMA rounds once") {
  const auto agrees = [](float a, float b, float c) {
    return test::bits(reference::canonical(sb::detail::scalar::software_fused(a, b, c))) ==
           test::bits(reference::canonical(std::fma(a, b, c)));
  };
  test::random rng(10);
  int wrong = 0;
  int double_rounding_cases = 0;
  for (int round = 0; round < 300000; ++round) {
    const auto any = [&] { return rng.one_in(8) ? rng.special<float>() : test::from_bits<float>(rng.next()); };
    wrong += agrees(any(), any(), any()) ? 0 : 1;
    // The product is just below half a unit of c, so that the sum in double is a tie.
    const auto tiny = std::ldexp(static_cast<float>(rng.between(1, 40)), -23);
    const auto unit = static_cast<int>(rng.between(-149, 50));
    const float a = std::ldexp(1 + tiny, unit / 2) * rng.pick({1.0F, -1.0F});
    const float b = std::ldexp(1 - tiny, unit - 1 - unit / 2);
    const float c = std::ldexp(static_cast<float>(rng.between(unit == -149 ? 1 : 1 << 23, (1 << 24) - 1)), unit);
    wrong += agrees(a, b, c) ? 0 : 1;
    double_rounding_cases += static_cast<float>(static_cast<double>(a) * b + c) != std::fma(a, b, c) ? 1 : 0;
  }
  CHECK(wrong == 0);
  CHECK(double_rounding_cases > 1000);
}

TEST_CASE("the double FMA in integers rounds once") {
  test::random rng(11);
  int wrong = 0;
  for (int round = 0; round < 300000; ++round) {
    // Short significands give ties.
    const auto any = [&] {
      return test::from_bits<double>(rng.next() >> rng.pick({0, 0, 11, 40}) << rng.pick({0, 0, 26, 50}));
    };
    const double a = any();
    const double b = rng.one_in(2) ? any() : std::ldexp(static_cast<double>(rng.between(1, 1 << 30)), -30);
    const double c = rng.pick({any(), -a * b, std::ldexp(a * b, static_cast<int>(rng.between(-130, 130))), 0.0});
    if (a == 0 || b == 0 || !std::isfinite(a) || !std::isfinite(b) || !std::isfinite(c)) continue;
    wrong += test::bits(sb::detail::integer_fused(a, b, c)) == test::bits(std::fma(a, b, c)) ? 0 : 1;
  }
  CHECK(wrong == 0);
}
