#include <algorithm>
#include <fstream>
#include <samebits/sum.hpp>
#include <span>

#include "reference/sums.hpp"
#include "support/hard_values.hpp"
#include "support/harness.hpp"

using test::bits;
using test::index_t;

namespace {

template <class T, class Method>
void check_columns(test::random& rng, index_t rows, index_t cols, Method method) {
  const bool hard = rng.one_in(2);
  std::vector<T> by_column;
  std::vector<T> expected;
  for (index_t j = 0; j < cols; ++j) {
    const auto column = hard && rng.one_in(3) ? test::hard_values<T>(rng, rows) : rng.values<T>(rows);
    by_column.insert(by_column.end(), column.begin(), column.end());
    expected.push_back(reference::sum(method, column));
  }
  auto by_row = by_column;
  for (index_t i = 0; i < rows * cols; ++i) by_row.data()[i] = by_column.data()[i % cols * rows + i / cols];
  const test::placed transposed(rng, by_column, cols, rows);
  for (const sb::context& ctx : test::contexts()) {
    CAPTURE(sb::name(ctx.target()), rows, cols, transposed.matrix().row_step(), transposed.matrix().col_step());
    const test::placed out(rng, test::filled<T>(cols, 7));
    sb::row_sums(ctx, transposed.matrix(), out.vector(), method);
    REQUIRE_SAME_BITS(out.result(), expected);
    auto dense = test::filled<T>(cols, 7);
    sb::col_sums(ctx, sb::row_major(by_row.data(), rows, cols), dense, method);
    REQUIRE_SAME_BITS(bits(dense), expected);
  }
}

}  // namespace

TEMPLATE_TEST_CASE("sum and dot equal the reference over the whole exponent range", "[kernels]", float, double) {
  using T = TestType;
  test::random rng(30);
  for (int round = 0; round < 400; ++round) {
    const index_t n = test::hard_length(rng);
    const auto x = test::hard_values<T>(rng, n);
    const auto y = rng.one_in(3) ? test::filled<T>(n, rng.pick<T>({1, T(0.3)})) : test::hard_values<T>(rng, n);
    const test::placed left(rng, x);
    const test::placed right(rng, y);
    const std::vector<T> expected = {reference::sum(sb::pairwise, x),  reference::sum(sb::kahan, x),
                                     reference::sum(sb::exact, x),     reference::sum(sb::pairwise, x, y),
                                     reference::sum(sb::kahan, x, y),  reference::sum(sb::exact, x, y),
                                     reference::sum(sb::blocked, x, y)};
    for (const sb::context& ctx : test::contexts()) {
      CAPTURE(sb::name(ctx.target()), round, n);
      const auto a = left.vector();
      const auto b = right.vector();
      const std::vector<T> found = {sb::sum(ctx, a),
                                    sb::sum(ctx, a, sb::kahan),
                                    sb::sum(ctx, a, sb::exact),
                                    sb::dot(ctx, a, b),
                                    sb::dot(ctx, a, b, sb::kahan),
                                    sb::dot(ctx, a, b, sb::exact),
                                    sb::dot(ctx, a, b, sb::blocked)};
      REQUIRE_SAME_BITS(bits(found), expected);
    }
  }
}

TEMPLATE_TEST_CASE("a long pairwise sum has the same bits at any distance from a cache line", "[kernels]", float,
                   double) {
  using T = TestType;
  test::random rng(4);
  const auto values = rng.values<T>(4200);
  for (index_t first = 0; first < 16; ++first) {
    const index_t count = first % 2 == 0 ? 4096 : 3073;
    const auto x = sb::strided(values.data() + first, count, 1);
    const auto y = sb::strided(values.data() + 2 * first + 1, count, 1);
    const std::vector<T> expected = {
        reference::sum(sb::pairwise, test::part(values, first, count)),
        reference::sum(sb::pairwise, test::part(values, first, count), test::part(values, 2 * first + 1, count))};
    for (const sb::context& ctx : test::contexts())
      REQUIRE_SAME_BITS(test::bits(std::vector{sb::sum(ctx, x), sb::dot(ctx, x, y, sb::pairwise)}), expected);
  }
}

TEMPLATE_TEST_CASE("the exact sum is right on both sides of every limit on a block's range", "[kernels]", float,
                   double) {
  using T = TestType;
  // The largest terms fill every level to the brim and then cancel, so that the smallest one's last bit shows.
  const T largest = std::nextafter(T{2}, T{0});
  for (int span = 0; span < (sizeof(T) == 4 ? 126 : 200); ++span) {
    auto x = test::filled<T>(2048, largest);
    std::fill(x.begin() + 1024, x.end(), -largest);
    x[2047] = 0;
    x[500] = std::ldexp(largest, -span);
    for (const sb::context& ctx : test::contexts()) {
      CAPTURE(sb::name(ctx.target()), span);
      REQUIRE(bits(sb::sum(ctx, x, sb::exact)) == bits(x[500]));
      // A block's range is guessed from the block before, here just too low, just right or too high.
      for (const T before : {T{0.125}, T{0.25}, T{1}}) {
        auto longer = test::filled<T>(1024);
        longer[0] = before;
        longer[1] = -before;
        longer.insert(longer.end(), x.begin(), x.end());
        REQUIRE(bits(sb::sum(ctx, longer, sb::exact)) == bits(x[500]));
      }
    }
  }
}

TEST_CASE("the exact sum of whole blocks of the largest subnormal", "[kernels]") {
  const auto largest = test::from_bits<double>((1ULL << 52) - 1);
  for (const sb::context& ctx : test::contexts()) {
    for (const double term : {largest, -largest})
      REQUIRE(bits(sb::sum(ctx, test::filled<double>(1 << 16, term), sb::exact)) == bits(term * (1 << 16)));
  }
}

TEST_CASE("the exact sum keeps the least subnormal beside terms of any small size", "[kernels]") {
  constexpr double least = std::numeric_limits<double>::denorm_min();
  for (int exponent = -1073; exponent < -880; ++exponent) {
    auto x = test::filled(2048, std::ldexp(std::nextafter(2.0, 0.0), exponent));
    std::fill(x.begin() + 1024, x.end(), -x[0]);
    x[500] = 3 * least;
    x[1500] = -2 * least;
    for (const sb::context& ctx : test::contexts()) {
      CAPTURE(sb::name(ctx.target()), exponent);
      REQUIRE(bits(sb::sum(ctx, x, sb::exact)) == 1);
    }
  }
}

TEMPLATE_TEST_CASE("an infinite term decides an exact sum, beside terms that overflow or underflow", "[kernels]", float,
                   double) {
  using T = TestType;
  using limits = std::numeric_limits<T>;
  const auto nan = bits(reference::finish(limits::quiet_NaN()));
  for (const sb::context& ctx : test::contexts()) {
    auto x = test::filled<T>(100, -limits::max());
    auto y = test::filled<T>(100, limits::max());
    x[70] = limits::infinity();
    y[70] = limits::denorm_min();
    CHECK(sb::sum(ctx, x, sb::exact) == limits::infinity());
    CHECK(sb::dot(ctx, x, y, sb::exact) == limits::infinity());
    y[70] = 0;
    CHECK(bits(sb::dot(ctx, x, y, sb::exact)) == nan);
    for (const T other : {-limits::infinity(), limits::quiet_NaN()}) {
      x[99] = other;
      CHECK(bits(sb::sum(ctx, x, sb::exact)) == nan);
    }
  }
}

TEMPLATE_TEST_CASE("row and column sums equal the sum of each line alone", "[kernels]", float, double) {
  test::random rng(31);
  for (int round = 0; round < 60; ++round) {
    const bool wide = rng.one_in(6);
    const index_t rows = wide ? rng.between(0, 40) : test::hard_length(rng) / rng.pick<index_t>({1, 2});
    const index_t cols = wide ? rng.between(500, 1100) : rng.between(0, rows > 300 ? 20 : 140);
    check_columns<TestType>(rng, rows, cols, sb::pairwise);
    check_columns<TestType>(rng, rows, cols, sb::kahan);
    check_columns<TestType>(rng, rows, cols, sb::exact);
  }
  check_columns<TestType>(rng, 2100, 131, sb::kahan);
  check_columns<TestType>(rng, 2100, 131, sb::exact);
}

TEMPLATE_TEST_CASE("pairwise and kahan keep their documented error bounds", "", float, double) {
  using T = TestType;
  constexpr double u = std::numeric_limits<T>::epsilon() / 2;
  test::random rng(32);
  for (int round = 0; round < 60; ++round) {
    const index_t n = rng.between(4, rng.one_in(10) ? 100000 : 5000);
    auto x = test::spread_values<T>(rng, n, -20, 0);
    if (rng.one_in(2)) std::transform(x.begin(), x.end(), x.begin(), [](T v) { return std::abs(v); });
    // Each lane starts at 1, and then loses almost half an ulp at every step.
    for (index_t i = 0; round % 4 == 0 && i < n; ++i) x.data()[i] = i % 1024 < 32 ? 1 : static_cast<T>(0.99 * u);
    const auto y = rng.one_in(2) ? std::vector<T>() : test::spread_values<T>(rng, n, 0, 0);
    const double steps = 37 + std::ceil(std::log2(std::ceil(static_cast<double>(n) / 1024)));
    const auto error = [&](auto method) {
      return reference::error_over_magnitudes(y.empty() ? sb::sum(x, method) : sb::dot(x, y, method), x, y);
    };
    const double inverse_condition = reference::error_over_magnitudes<T>(0, x, y);
    CAPTURE(round, n);
    CHECK(error(sb::pairwise) <= steps * u / (1 - steps * u));
    CHECK(error(sb::kahan) <= u * inverse_condition + 2 * (steps + 1) * (steps + 1) * u * u);
  }
}

TEST_CASE("the exact sum passes test262's cases") {
  const auto folder = test::public_data("test262-sumprecise");
  if (folder.empty()) return;
  std::ifstream file(folder / "cases.txt");
  int cases = 0;
  for (std::string line; std::getline(file, line); ++cases) {
    if (line.starts_with("#")) continue;
    std::istringstream tokens(line);
    std::vector<double> numbers;
    for (std::string token; tokens >> token;) numbers.push_back(std::strtod(token.c_str(), nullptr));
    REQUIRE(numbers.at(1) == static_cast<double>(numbers.size() - 2));
    for (const sb::context& ctx : test::contexts())
      CHECK(bits(sb::sum(ctx, std::span(numbers).subspan(2), sb::exact)) == bits(reference::finish(numbers[0])));
  }
  CHECK(cases > 20);
}

TEST_CASE("a sum allocates nothing, whatever its length and stride") {
  const double x = 0.1;
  const auto many = sb::strided(&x, 3000000, 0);
  const std::size_t before = test::allocated().count;
  const double results[] = {sb::sum(many), sb::sum(many, sb::kahan), sb::sum(many, sb::exact),
                            sb::dot(many, many, sb::exact)};
  CHECK(test::allocated().count == before);
  CHECK(results[2] == 3000000 * x);
}

TEST_CASE("sums refuse wrong shapes and overlap, and write nothing") {
  auto v = test::data<float>(1, 20);
  const auto before = v;
  CHECK_REFUSED(sb::dot(v, test::filled<float>(3)), "samebits::dot: x is 20 long and y is 3 long");
  CHECK_REFUSED(sb::sum(sb::strided(v.data(), -1, 1)), "x is -1 long");
  CHECK_REFUSED(sb::sum(sb::strided<float>(nullptr, 1, 1), sb::exact), "its pointer is null");
  CHECK_REFUSED(sb::row_sums(sb::row_major(v.data(), 2, 3), sb::strided(&v[10], 3, 1)),
                "out is 3 long, but must be 2 long");
  CHECK_REFUSED(sb::col_sums(sb::row_major(v.data(), 2, 3), sb::strided(&v[5], 3, 1)), "they overlap");
  REQUIRE_SAME_BITS(bits(v), before);
}
