// usage: constants exp | log | erf | erfc | sin | atan
// Prints include/samebits/detail/elementwise/formula/constants/NAME.hpp. A test checks that the two agree.
#include <algorithm>
#include <boost/multiprecision/cpp_int.hpp>
#include <cstdio>
#include <map>
#include <string>

#include "generators/fit.hpp"

namespace generator {
namespace {

namespace known = boost::math::constants;

void print_value(const char* name, const big& value) {
  std::printf("inline constexpr double %s = %a;\n", name, static_cast<double>(value));
}

void print_list(const std::string& name, const std::vector<double>& values) {
  std::printf("using %s = coefficients<", name.c_str());
  for (std::size_t i = 0; i < values.size(); ++i)
    std::printf("%s0x%016llx",
                i == 0       ? "\n    "
                : i % 5 == 0 ? ",\n    "
                             : ", ",
                std::bit_cast<unsigned long long>(values[i]));
  std::printf(">;\n");
}

void print_fit(const char* meaning, const std::string& name, const rational& found) {
  std::printf("\n/// %s, with a relative error of 2^%.1f.\n", meaning, found.log2_error);
  print_list(name + (found.denominator.empty() ? "" : "_top"), found.numerator);
  if (!found.denominator.empty()) print_list(name + "_bottom", found.denominator);
}

/// The multiple of 2^unit that is nearest to `value`.
big nearest_multiple(const big& value, int unit) { return ldexp(round(ldexp(value, -unit)), unit); }

void append_parts(std::vector<double>& to, const big& value, const big& high) {
  to.push_back(static_cast<double>(high));
  to.push_back(static_cast<double>(value - to.back()));
}

/// Behind a function, because device code cannot index a variable of the namespace.
void print_table(const char* meaning, const std::vector<double>& values, const char* name = "table") {
  std::printf(
      "\n/// %s.\nSAMEBITS_HOST_DEVICE inline const double* %s() {\n  alignas(32) static constexpr double values[] = {",
      meaning, name);
  for (std::size_t i = 0; i < values.size(); ++i) std::printf("%s%a,", i % 4 == 0 ? "\n      " : " ", values[i]);
  std::printf("\n  };\n  return values;\n}\n");
}

void print_parts(const std::string& name, const big& value) {
  print_value(name.c_str(), value);
  print_value((name + "_rest").c_str(), value - static_cast<double>(value));
}

void print_digits(const std::vector<unsigned>& digits) {
  for (std::size_t i = 0; i < digits.size(); ++i) std::printf("%s0x%08x,", i % 5 == 0 ? "\n      " : " ", digits[i]);
}

void print_wide(const char* name, big value) {
  int exponent = 0;
  value = frexp(value, &exponent);
  std::vector<unsigned> digits(10);
  for (unsigned& digit : digits) {
    digit = static_cast<unsigned>(floor(ldexp(value, 32)));
    value = ldexp(value, 32) - digit;
  }
  std::reverse(digits.begin(), digits.end());
  std::printf("\nSAMEBITS_HOST_DEVICE inline wide_float %s() {\n  const std::uint32_t digits[] = {", name);
  print_digits(digits);
  std::printf("\n  };\n  return {digits, 10, %d};\n}\n", exponent - 320);
}

void print_float_table(int length, double bound) {
  std::printf("\ntemplate <>\nstruct float_table<%d> {\n  static constexpr double bound = %a;\n", length, bound);
  std::printf("  alignas(64) static constexpr float values[] = {");
  for (int j = 0; j < 2 * length; ++j) {
    const big value = exp(j % length * known::ln_two<big>() / length);
    const auto high = static_cast<float>(value);
    const float part = j < length ? high : static_cast<float>(high - value - bound);
    std::printf("%s%aF,", j % 4 == 0 ? "\n      " : " ", static_cast<double>(part));
  }
  std::printf("\n  };\n};\n");
}

void print_exp() {
  const big& ln2 = known::ln_two<big>();
  print_parts("log2_e", 1 / ln2);
  print_value("step_high", nearest_multiple(ln2 / 128, -42));
  print_value("step_low", ln2 / 128 - nearest_multiple(ln2 / 128, -42));
  print_fit("2^r for |r| <= 1/2", "power", fit([&](const big& r) { return exp(r * ln2); }, -0.5, 0.5, 8, 0));
  print_fit("(2^r - 1) / r for |r| <= 1/2", "rise",
            fit([&](const big& r) { return abs(r) < 1e-60 ? ln2 : (exp(r * ln2) - 1) / r; }, -0.5, 0.5, 8, 0));
  print_fit("tanh(r ln 2 / 2) / r in z = r^2 <= 1/4", "ratio",
            fit([&](const big& z) { return tanh(sqrt(z) * ln2 / 2) / sqrt(z); }, 0, 0.25, 1, 2));
  std::vector<double> table;
  for (int j = 0; j < 128; ++j) append_parts(table, exp(j * ln2 / 128), exp(j * ln2 / 128));
  print_table("2^(j / 128) in two parts, for j from 0 to 127", table);

  std::printf(
      "\n/// 2^(j / Length) for each j below Length, and then how much too large each is, less the bound. That is "
      "the\n");
  std::printf("/// most that 2^x errs by in pairs of floats, without its exponent.\n");
  std::printf("template <int Length>\nstruct float_table;\n");
  print_float_table(8, 0x1.8p-32);
  print_float_table(32, 0x1p-35);
}

void print_log() {
  const big& ln2 = known::ln_two<big>();
  print_parts("ln2", ln2);
  print_value("ln2_high", nearest_multiple(ln2, -42));
  print_value("ln2_low", ln2 - nearest_multiple(ln2, -42));
  const auto series = [](const big& z) { return log((1 + sqrt(z)) / (1 - sqrt(z))) / sqrt(z); };
  print_fit("log((1 + s) / (1 - s)) / s in z = s^2 <= 0.02944", "series", fit(series, 0, 0.02944, 5, 0));
  print_fit("The same in base 2", "binary_series",
            fit([&](const big& z) { return series(z) / ln2; }, 0, 0.02944, 6, 0));
  std::vector<double> table;
  for (int j = 181; j <= 362; ++j) {
    const big value = j == 256 ? big(0) : -log(big(256.0 / j));
    append_parts(table, value, nearest_multiple(value, -42));
  }
  print_table("-log(the double nearest 256 / j) as a multiple of 2^-42 and a rest, for j from 181 to 362", table);
  print_wide("wide_ln2", ln2);
}

big erf_slope(const big& x) { return 2 / known::root_pi<big>() * exp(-x * x); }

big erf_over_x(const big& square) {
  big sum = 0;
  big term = 1;
  for (int n = 1; term > ldexp(sum, -400); ++n) {
    sum += term;
    term *= 2 * square / (2 * n + 1);
  }
  return sum * erf_slope(sqrt(square));
}

void print_erf() {
  print_fit("erf(x) / x in z = x^2 <= 3.92^2", "ratio", fit(erf_over_x, 0, 3.92 * 3.92 + 0.001, 9, 9));
  std::vector<double> table;
  for (int j = 0; j <= 380; ++j) {
    const big x = big(j) / 64;
    const big value = x * erf_over_x(x * x);
    append_parts(table, value, value);
    append_parts(table, erf_slope(x), erf_slope(x));
  }
  print_table("erf(j / 64) and the slope there, each in two parts, for j from 0 to 380", table);
  print_wide("wide_slope_at_zero", erf_slope(0));
}

/// e^(x^2) erfc(x). From 6 on it is Laplace's continued fraction, since the difference would cancel.
big scaled_erfc(const big& x) {
  if (x < 6) return exp(x * x) * (1 - x * erf_over_x(x * x));
  big fraction = x;
  for (int k = 60; k > 0; --k) fraction = x + k / (2 * fraction);
  return 1 / (known::root_pi<big>() * fraction);
}

void print_erfc() {
  print_fit("e^(x^2) erfc(x) for x from 0 to 10.1", "ratio", fit(scaled_erfc, 0, 10.101, 7, 8, -2.5));
  constexpr int degree = 12;
  constexpr int long_terms = 5;
  std::vector<double> table;
  big worst = 0;
  for (int j = 0; j <= 76; ++j) {
    const big centre = ldexp(big(16 + j % 16), j / 16 - 4) - 1;
    const big reach = ldexp(big(1.001), j / 16 - 5);
    const auto f = [&](const big& h) { return scaled_erfc(centre + h); };
    std::vector<big> terms = interpolate(f, -reach, reach, degree, 0);
    for (int i = 0; i <= degree; ++i) {
      big& term = terms[static_cast<std::size_t>(i)];
      table.push_back(static_cast<double>(term));
      const big high = table.back();
      if (degree - i < long_terms) table.push_back(static_cast<double>(term - high));
      term = degree - i < long_terms ? high + table.back() : high;
    }
    for (int i = -8; i <= 8; ++i) worst = std::max(worst, abs(horner(terms, reach * i / 8) / f(reach * i / 8) - 1));
  }
  char meaning[300];
  std::snprintf(
      meaning, sizeof meaning,
      "The same as polynomials of degree %d around 2^(j / 16) (1 + j %% 16 / 16) - 1, for j from 0 to 76, with a\n"
      "/// relative error of 2^%.1f. Each begins with its highest power, and its last %d coefficients are in two parts",
      degree, std::log2(static_cast<double>(worst)), long_terms);
  print_table(meaning, table);
}

void print_sin() {
  using boost::multiprecision::cpp_int;
  using longer = boost::multiprecision::number<boost::multiprecision::cpp_bin_float<450>>;
  const big& pi = known::pi<big>();
  print_parts("step", pi / 128);
  print_fit("sin(pi f) / f in z = f^2 <= 1/4", "wave",
            fit([&](const big& z) { return sin(pi * sqrt(z)) / sqrt(z); }, 0, 0.250001, 6, 0));
  std::vector<double> table;
  for (int j = 0; j < 256; ++j) {
    const big value = j % 128 == 0 ? big(0) : j % 64 == 0 ? big(128 - j) / 64 : sin(j * pi / 128);
    append_parts(table, value, value);
  }
  print_table("sin(j pi / 128) in two parts, for j from 0 to 255", table);

  std::vector<double> turns;
  for (int j = 0; j <= 242; ++j) {
    const longer whole = ldexp(1 / known::pi<longer>(), 4 * j);
    auto rest = static_cast<big>(longer(whole - 2 * round(whole / 2)));
    for (int part = 0; part < 4; ++part) rest -= turns.emplace_back(static_cast<double>(rest));
  }
  print_table("16^j / pi less the nearest even number, in four parts, for j from 0 to 242", turns, "half_turns");

  std::vector<unsigned> digits(44);
  auto bits = static_cast<cpp_int>(ldexp(2 / known::pi<longer>(), 32 * 44));
  for (unsigned& digit : digits) {
    digit = static_cast<unsigned>(bits & 0xffffffff);
    bits >>= 32;
  }
  std::printf(
      "\ninline constexpr int digit_count = 44;\n\n/// The first digits of 2 / pi, lowest first.\n"
      "SAMEBITS_HOST_DEVICE inline const std::uint32_t* two_over_pi() {\n  static constexpr std::uint32_t digits[] = "
      "{");
  print_digits(digits);
  std::printf("\n  };\n  return digits;\n}\n");
  print_wide("wide_half_pi", pi / 2);
}

void print_atan() {
  print_parts("half_pi", known::pi<big>() / 2);
  print_fit("atan(t) / t in z = t^2 <= 1", "ratio",
            fit([](const big& z) { return atan(sqrt(z)) / sqrt(z); }, 0, 1, 5, 5));
  std::vector<double> table;
  for (int j = 0; j <= 64; ++j) append_parts(table, atan(big(j) / 64), atan(big(j) / 64));
  print_table("atan(j / 64) in two parts, for j from 0 to 64", table);
}

}  // namespace
}  // namespace generator

int main(int argc, char** argv) {
  const std::string name = argc == 2 ? argv[1] : "";
  const std::map<std::string, void (*)()> printers = {{"exp", generator::print_exp}, {"log", generator::print_log},
                                                      {"erf", generator::print_erf}, {"erfc", generator::print_erfc},
                                                      {"sin", generator::print_sin}, {"atan", generator::print_atan}};
  if (!printers.contains(name)) return 2;
  std::printf(
      "// Made by tests/generators/constants.cpp.\n// clang-format off\n#pragma once\n\n"
      "#include \"samebits/detail/elementwise/formula/polynomial.hpp\"\n#include "
      "\"samebits/detail/elementwise/formula/wide_float.hpp\"\n\n"
      "namespace samebits::detail::inline SAMEBITS_BUILD::%s_constants {\n\n",
      name.c_str());
  printers.at(name)();
  std::printf("\n}  // namespace samebits::detail::inline SAMEBITS_BUILD::%s_constants\n", name.c_str());
}
