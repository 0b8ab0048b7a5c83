// Prints include/samebits/arith/exp_ratio_constants.hpp. A test checks that the two agree.
//
// With z = r^2, it fits tanh(r ln 2 / 2) / r = (odd_3 z + odd_1) / (z^2 + even_2 z + even_0) at the four
// Chebyshev nodes of 0 <= z <= 1/4, which is close to the minimax fit.
#include <array>
#include <boost/math/constants/constants.hpp>
#include <boost/multiprecision/cpp_bin_float.hpp>
#include <cstdio>

namespace {

using big = boost::multiprecision::cpp_bin_float_50;
constexpr std::size_t unknowns = 4;

big target(const big& z) {
  const big r = sqrt(z);
  return tanh(r * boost::math::constants::ln_two<big>() / 2) / r;
}

/// odd_3, odd_1, even_2 and even_0, by Gauss-Jordan elimination.
std::array<double, unknowns> fit() {
  std::array<std::array<big, unknowns + 1>, unknowns> rows;
  for (std::size_t i = 0; i < unknowns; ++i) {
    const big z = (1 + cos(boost::math::constants::pi<big>() * (2 * i + 1) / (2 * unknowns))) / 8;
    const big f = target(z);
    rows[i] = {z, 1, -f * z, -f, f * z * z};
  }
  for (std::size_t pivot = 0; pivot < unknowns; ++pivot) {
    for (std::size_t i = 0; i < unknowns; ++i) {
      const big factor = i == pivot ? big(0) : rows[i][pivot] / rows[pivot][pivot];
      for (std::size_t j = 0; j <= unknowns; ++j) rows[i][j] -= factor * rows[pivot][j];
    }
  }
  std::array<double, unknowns> solution{};
  for (std::size_t i = 0; i < unknowns; ++i) solution[i] = static_cast<double>(rows[i][unknowns] / rows[i][i]);
  return solution;
}

double log2_of_worst_error(const std::array<double, unknowns>& c) {
  constexpr int samples = 2000;
  big worst = 0;
  for (int i = 1; i <= samples; ++i) {
    const big z = big(i) * i / samples / samples / 4;
    const big error = abs((c[0] * z + c[1]) / ((z + c[2]) * z + c[3]) / target(z) - 1);
    if (error > worst) worst = error;
  }
  return static_cast<double>(log(worst) / boost::math::constants::ln_two<big>());
}

}  // namespace

int main() {
  const auto c = fit();
  std::printf(
      "// Made by tests/generators/exp_ratio.cpp. The largest relative error of odd / even is 2^%.2f.\n"
      "#pragma once\n\n"
      "#include \"samebits/core/build_name.hpp\"\n\n"
      "namespace samebits::detail::inline SAMEBITS_BUILD::exp_ratio_constants {\n\n"
      "inline constexpr double log2_e = %a;\n"
      "inline constexpr double odd_3 = %a;\n"
      "inline constexpr double odd_1 = %a;\n"
      "inline constexpr double even_2 = %a;\n"
      "inline constexpr double even_0 = %a;\n\n"
      "}  // namespace samebits::detail::inline SAMEBITS_BUILD::exp_ratio_constants\n",
      log2_of_worst_error(c), static_cast<double>(1 / boost::math::constants::ln_two<big>()), c[0], c[1], c[2], c[3]);
}
