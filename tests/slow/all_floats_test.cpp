#include <algorithm>
#include <fstream>
#include <samebits/digest.hpp>
#include <samebits/math.hpp>
#include <sstream>

#include "support/harness.hpp"

namespace {

template <class Function>
void check_all_floats(const std::string& name, Function function) {
  std::stringstream file;
  for (const char* part : {"/vectors/all-floats.txt", "/vectors/all-floats-0.3.txt"})
    file << std::ifstream(std::string(SAMEBITS_TESTS_DIR) + part).rdbuf();
  std::string listed;
  std::uint64_t expected = 0;
  while (file >> listed >> std::hex >> expected && listed != name) continue;
  REQUIRE(listed == name);
  std::vector<float> values(4096);
  for (const sb::context& ctx : test::contexts()) {
    if (ctx.threads() > 1) continue;
    std::uint64_t digest = 0;
    for (std::uint64_t first = 0; first < std::uint64_t{1} << 32; first += values.size()) {
      for (std::size_t i = 0; i < values.size(); ++i) values[i] = test::from_bits<float>(first + i);
      function(ctx, values);
      digest += sb::digest(values, first);
    }
    CAPTURE(sb::name(ctx.target()));
    CHECK(digest == expected);
  }
}

/// A lane that the floats cannot decide sends its neighbours the slower way too, which would hide their faults.
template <class Function>
void check_without_neighbours(Function function) {
  constexpr std::size_t copies = 32;
  std::vector<float> values(512);
  std::vector<float> repeated(values.size() * copies);
  for (const sb::context& ctx : test::contexts()) {
    if (ctx.threads() > 1 || (ctx.target() != sb::isa::avx2 && ctx.target() != sb::isa::avx512)) continue;
    std::uint64_t differing = 0;
    // The powers of other floats are 1, or are never taken that way.
    for (std::uint64_t first = test::bits(0x1p-26F); first < test::bits(128.0F); first += values.size() / 2) {
      for (std::size_t i = 0; i < values.size(); ++i) {
        values[i] = test::from_bits<float>(first + i / 2 + (i % 2 << 31));
        std::fill_n(&repeated[i * copies], copies, values[i]);
      }
      function(ctx, values);
      function(ctx, repeated);
      for (std::size_t i = 0; i < values.size(); ++i)
        differing += test::bits(values[i]) != test::bits(repeated[i * copies]);
    }
    CAPTURE(sb::name(ctx.target()));
    CHECK(differing == 0);
  }
}

}  // namespace

TEST_CASE("exp and exp2 of every float are the same beside any neighbours") {
  if (std::ranges::count(sb::usable_isas(), sb::isa::avx2) == 0) {
    WARN("SKIPPED: this CPU has no AVX2");
    return;
  }
  check_without_neighbours([](const sb::context& ctx, auto& v) { sb::exp(ctx, v, v); });
  check_without_neighbours([](const sb::context& ctx, auto& v) { sb::exp2(ctx, v, v); });
}

#define TEST_ALL_FLOATS(f)                                                           \
  TEST_CASE(#f " is correctly rounded on all floats") {                              \
    check_all_floats(#f, [](const sb::context& ctx, auto& v) { sb::f(ctx, v, v); }); \
  }

TEST_ALL_FLOATS(exp)
TEST_ALL_FLOATS(log)
TEST_ALL_FLOATS(erf)
TEST_ALL_FLOATS(sigmoid)
TEST_ALL_FLOATS(tanh)
TEST_ALL_FLOATS(erfc)
TEST_ALL_FLOATS(exp2)
TEST_ALL_FLOATS(expm1)
TEST_ALL_FLOATS(log2)
TEST_ALL_FLOATS(log1p)
TEST_ALL_FLOATS(sin)
TEST_ALL_FLOATS(cos)
