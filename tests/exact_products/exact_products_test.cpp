#include <algorithm>

#include <samebits/exact_matrix.hpp>
#include <samebits/gemm.hpp>
#include <samebits/linear.hpp>

#include "reference/exact.hpp"
#include "support/hard_values.hpp"
#include "support/harness.hpp"

using test::index_t;

namespace {

template <class T>
std::vector<T> transpose(const std::vector<T>& values, index_t rows, index_t cols) {
  auto result = values;
  for (index_t i = 0; i < rows * cols; ++i) result.data()[i % cols * rows + i / cols] = values.data()[i];
  return result;
}

template <class T>
struct operands {
  index_t m, n, k;
  std::vector<T> a;
  std::vector<T> b_lines;

  operands(test::random& rng, index_t rows, index_t cols, index_t depth)
      : m(rows), n(cols), k(depth), a(test::any_lines<T>(rng, m, k)), b_lines(test::any_lines<T>(rng, n, k)) {
    if (!rng.one_in(3)) return;
    // The second half of k cancels the first, but for any odd term in the middle.
    for (index_t i = 0; i < k / 2; ++i) {
      for (index_t row = 0; row < m; ++row) a.data()[row * k + k - 1 - i] = -a.data()[row * k + i];
      for (index_t col = 0; col < n; ++col) b_lines.data()[col * k + k - 1 - i] = b_lines.data()[col * k + i];
    }
  }

  std::vector<T> expected(T alpha, T beta, const std::vector<T>& c) const {
    return reference::exact_gemm(m, n, k, alpha, a, transpose(b_lines, n, k), beta, c);
  }
};

template <class T>
void check_gemm(test::random& rng, index_t m, index_t n, index_t k) {
  const operands<T> p(rng, m, n, k);
  const auto scalar = [&](T usual) {
    return rng.one_in(2) ? usual : rng.pick<T>({1, T(-0.3), rng.special<T>(), test::hard_values<T>(rng, 1)[0]});
  };
  const T alpha = scalar(1);
  const T beta = scalar(0);
  // Starting from minus the rounded product leaves only its rounding error.
  const auto c = rng.one_in(4) ? p.expected(-1, 0, test::filled<T>(m * n)) : test::hard_values<T>(rng, m * n);
  const auto expected = p.expected(alpha, beta, c);
  const test::placed a(rng, p.a, m, k);
  const test::placed b(rng, p.b_lines, n, k);
  for (const sb::context& ctx : test::contexts()) {
    CAPTURE(sb::name(ctx.target()), m, n, k, alpha, beta);
    const test::placed out(rng, c, m, n);
    sb::gemm(ctx, a.matrix(), sb::transposed(b.matrix()), out.matrix(), sb::exact, {.alpha = alpha, .beta = beta});
    REQUIRE_SAME_BITS(out.result(), expected);
  }
}

}  // namespace

TEMPLATE_TEST_CASE("exact gemm equals Boost.Multiprecision on hard operands", "[kernels]", float, double) {
  test::random rng(36);
  for (int round = 0; round < 500; ++round) {
    const bool deep = rng.one_in(10);
    check_gemm<TestType>(rng, rng.between(0, deep ? 5 : 12), rng.between(0, deep ? 5 : 20),
                         deep ? rng.between(500, 1100) : rng.between(0, 20));
  }
}

TEMPLATE_TEST_CASE("exact gemm equals Boost.Multiprecision across tiles", "[kernels]", float, double) {
  test::random rng(37);
  for (int round = 0; round < 5; ++round) {
    check_gemm<TestType>(rng, 260, 3, 6);
    check_gemm<TestType>(rng, 2, 270, 7);
    check_gemm<TestType>(rng, 67, 66, 4);
  }
}

TEMPLATE_TEST_CASE("exact gemm settles no tie that a tiny term decides", "[kernels]", float, double) {
  using T = TestType;
  const T half_ulp = std::numeric_limits<T>::epsilon() / 2;
  const T ones[] = {1, 1, 1};
  for (int gap = 1; gap < 100; ++gap) {
    const T tiny = std::ldexp(half_ulp, -gap);
    const T a[] = {1, half_ulp, tiny, 1, half_ulp, -tiny, 1, 3 * half_ulp, -tiny, 1, half_ulp, 0};
    for (const sb::context& ctx : test::contexts()) {
      std::vector<T> c(4);
      sb::gemm(ctx, sb::row_major(a, 4, 3), sb::row_major(ones, 3, 1), sb::row_major(c.data(), 4, 1), sb::exact);
      REQUIRE(c == std::vector<T>{1 + 2 * half_ulp, 1, 1 + 2 * half_ulp, 1});
    }
  }
}

TEMPLATE_TEST_CASE("exact gemm is right however many of a long sum's leading bits cancel", "[kernels]", float, double) {
  using T = TestType;
  constexpr index_t m = 5;
  constexpr index_t n = std::numeric_limits<T>::digits;
  test::random rng(40);
  for (const index_t k : {200, 700}) {
    operands<T> p(rng, m, n, k);
    for (auto* values : {&p.a, &p.b_lines}) {
      for (T& value : *values)
        value = std::ldexp(static_cast<T>(rng.next() >> 1), -63 - static_cast<int>(rng.next() % 4));
    }
    // Column j loses j bits, so some column's results are about as small as the estimate's bound allows.
    auto c = p.expected(-1, 0, test::filled<T>(m * n));
    for (index_t i = 0; i < m * n; ++i) c.data()[i] -= std::ldexp(c.data()[i], -static_cast<int>(i % n));
    const auto expected = p.expected(1, 1, c);
    for (const sb::context& ctx : test::contexts()) {
      const test::placed out(rng, c, m, n);
      sb::gemm(ctx, sb::row_major(p.a.data(), m, k), sb::transposed(sb::row_major(p.b_lines.data(), n, k)),
               out.matrix(), sb::exact, {.beta = 1});
      REQUIRE_SAME_BITS(out.result(), expected);
    }
  }
}

TEMPLATE_TEST_CASE("an infinite term decides an exact product, beside factors that overflow or underflow", "[kernels]",
                   float, double) {
  using T = TestType;
  using limits = std::numeric_limits<T>;
  constexpr T inf = limits::infinity();
  constexpr T huge = limits::max();
  constexpr T tiny = limits::denorm_min();
  const T nan = reference::finish(limits::quiet_NaN());
  // The two terms of each element are in different blocks of k.
  constexpr index_t k = 600;
  const auto lines = [](std::initializer_list<std::pair<T, T>> ends) {
    std::vector<T> all;
    for (const auto& [first, last] : ends) {
      all.push_back(first);
      all.resize(all.size() + k - 2);
      all.push_back(last);
    }
    return all;
  };
  const auto a_values = lines({{inf, huge}, {tiny, 1}, {1, -nan}});
  const auto b_values = lines({{tiny, -huge}, {0, 1}, {-inf, 1}, {1, -inf}});
  const auto a = sb::row_major(a_values.data(), 3, k);
  const auto b = sb::transposed(sb::row_major(b_values.data(), 4, k));
  const std::vector<T> product = {inf, nan, -inf, nan, -huge, 1, -inf, -inf, nan, nan, nan, nan};
  for (const sb::context& ctx : test::contexts()) {
    std::vector<T> c(12);
    const auto out = sb::row_major(c.data(), 3, 4);
    sb::exact_matrix<T> sums(3, 4);
    sums.add_product(ctx, a, b);
    sums.round_to(out);
    REQUIRE_SAME_BITS(test::bits(c), product);
    sb::gemm(ctx, a, b, out, sb::exact);
    REQUIRE_SAME_BITS(test::bits(c), product);
    c = {huge, 0, inf, 0, inf, 0, -inf, -huge, 0, 0, 0, 0};
    sb::gemm(ctx, a, b, out, sb::exact, {.alpha = -2, .beta = 4});
    REQUIRE_SAME_BITS(test::bits(c), (std::vector<T>{-inf, nan, inf, nan, inf, -2, nan, inf, nan, nan, nan, nan}));
  }
}

TEMPLATE_TEST_CASE("exact linear rounds the product and the bias once, packed and from views", "[kernels]", float,
                   double) {
  using T = TestType;
  test::random rng(38);
  for (int round = 0; round < 40; ++round) {
    const operands<T> p(rng, rng.between(0, 4), rng.one_in(6) ? 290 : rng.between(0, 20),
                        rng.one_in(6) ? 300 : rng.between(0, 9));
    const auto bias = test::hard_values<T>(rng, rng.one_in(3) ? 0 : p.n);
    auto start = test::filled<T>(p.m * p.n);
    for (std::size_t i = 0; i < start.size() && !bias.empty(); ++i) start[i] = bias[i % bias.size()];
    const auto expected = p.expected(1, 1, start);
    const auto x = sb::row_major(p.a.data(), p.m, p.k);
    const auto weight = sb::row_major(p.b_lines.data(), p.n, p.k);
    for (const sb::context& ctx : test::contexts()) {
      const test::placed packed(rng, start, p.m, p.n);
      const test::placed direct(rng, start, p.m, p.n);
      sb::linear<T>(weight, bias)(ctx, x, packed.matrix(), sb::exact);
      sb::linear_forward(ctx, x, weight, bias, direct.matrix(), sb::exact);
      REQUIRE_SAME_BITS(packed.result(), expected);
      REQUIRE_SAME_BITS(direct.result(), expected);
    }
  }
}

TEMPLATE_TEST_CASE("an exact matrix gives one result for any split of k, merged or by adding limbs", "[kernels]", float,
                   double) {
  using T = TestType;
  test::random rng(39);
  for (int round = 0; round < 100; ++round) {
    const bool deep = rng.one_in(6);
    const operands<T> p(rng, rng.between(0, rng.one_in(20) ? 70 : 6), rng.between(0, rng.one_in(20) ? 70 : 6),
                        deep ? rng.between(500, 1600) : rng.between(0, 30));
    const auto start = test::hard_values<T>(rng, p.m * p.n);
    const test::placed a(rng, p.a, p.m, p.k);
    const test::placed b(rng, p.b_lines, p.n, p.k);
    std::vector<sb::exact_matrix<T>> parts(3, {p.m, p.n});
    for (index_t k = 0, count = 0; k < p.k; k += count) {
      count = rng.between(0, p.k - k);
      const sb::context& ctx = test::contexts()[rng.next() % test::contexts().size()];
      parts[rng.next() % 3].add_product(ctx, a.matrix().slice_cols(k, count),
                                        sb::transposed(b.matrix()).slice_rows(k, count));
    }
    const auto into = parts[0].limbs();
    const auto from = parts[1].limbs();
    REQUIRE(std::ssize(into) == p.m * p.n * sb::exact_matrix<T>::limbs_per_element);
    std::transform(into.begin(), into.end(), from.begin(), into.begin(), std::plus<>());
    parts[0].add(sb::row_major(start.data(), p.m, p.n));
    parts[2].merge(parts[0]);
    const test::placed out(rng, start, p.m, p.n);
    parts[2].round_to(out.matrix());
    CAPTURE(round);
    REQUIRE_SAME_BITS(out.result(), p.expected(1, 1, start));
    parts[2].clear();
    parts[2].round_to(out.matrix());
    REQUIRE_SAME_BITS(out.result(), test::filled<T>(p.m * p.n));
  }
}

TEST_CASE("an exact matrix refuses wrong shapes") {
  auto v = test::filled(20, 1.0F);
  sb::exact_matrix<float> sums(2, 3);
  CHECK_REFUSED(sb::exact_matrix<float>(-1, 2), "the shape -1 x 2");
  CHECK_REFUSED(sums.add_product(sb::row_major(v.data(), 3, 4), sb::row_major(v.data(), 4, 3)),
                "A is 3 x 4, but must be 2 x 4");
  CHECK_REFUSED(sums.add_product(sb::row_major(v.data(), 2, 4), sb::row_major(v.data(), 5, 3)),
                "B is 5 x 3, but must be 4 x 3");
  CHECK_REFUSED(sums.merge({3, 2}), "other is 3 x 2, but must be 2 x 3");
  CHECK_REFUSED(sums.round_to(sb::row_major(v.data(), 3, 2)), "out is 3 x 2");
  CHECK(std::count(sums.limbs().begin(), sums.limbs().end(), 0) == std::ssize(sums.limbs()));
}
