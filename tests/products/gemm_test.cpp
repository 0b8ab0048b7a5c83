#include <samebits/gemm.hpp>

#include "reference/products.hpp"
#include "support/harness.hpp"

using test::index_t;

namespace {

/// Row-major or column-major, and ending at an unmapped page.
template <class T>
struct dense_matrix {
  dense_matrix(const std::vector<T>& values, index_t rows, index_t cols, bool column_major)
      : pages(values.size() * sizeof(T)),
        view(sb::strided(reinterpret_cast<T*>(pages.end()) - rows * cols, rows, cols, column_major ? 1 : cols,
                         column_major ? rows : 1)) {
    for (index_t i = 0; i < rows * cols; ++i) view(i / cols, i % cols) = values.data()[i];
  }
  test::guarded_pages pages;
  sb::matrix_view<T> view;
};

/// One product in random layouts, on every ISA, against the reference.
template <class T>
void check_product(test::random& rng, index_t m, index_t n, index_t k) {
  const int specials = rng.one_in(3) ? 2 : 0;
  // At the small scale the products are subnormal.
  const int scale = rng.one_in(12) ? std::numeric_limits<T>::min_exponent / 2 : 0;
  const auto a = rng.values<T>(m * k, scale, specials);
  const auto b = rng.values<T>(k * n, scale, specials);
  const auto c = rng.values<T>(m * n, 0, specials);
  const T alpha = rng.one_in(10) ? rng.special<T>() : rng.pick<T>({1, 1, -1, T(0.3)});
  const T beta = rng.one_in(10) ? rng.special<T>() : rng.pick<T>({0, 0, 1, T(-1.7)});
  const auto expected = reference::gemm(m, n, k, alpha, a, b, beta, c);
  const test::placed left(rng, a, m, k);
  const test::placed right(rng, b, k, n);
  for (const sb::context& ctx : test::contexts()) {
    const test::placed out(rng, c, m, n);
    CAPTURE(sb::name(ctx.target()), m, n, k, alpha, beta);
    sb::gemm(ctx, left.matrix(), right.matrix(), out.matrix(), {.alpha = alpha, .beta = beta});
    REQUIRE_SAME_BITS(out.result(), expected);
  }
}

}  // namespace

TEMPLATE_TEST_CASE("gemm equals the reference for random shapes, strides and special values", "[kernels]", float,
                   double) {
  test::random rng(3);
  for (int round = 0; round < 400; ++round) {
    const index_t k = rng.one_in(4) ? rng.pick<index_t>({255, 256, 257, 512, 600}) : rng.between(0, 40);
    check_product<TestType>(rng, rng.between(0, rng.one_in(2) ? 7 : 30), rng.between(0, rng.one_in(2) ? 7 : 150), k);
  }
}

TEMPLATE_TEST_CASE("gemm equals the reference for every tile and across cache blocks", "[kernels]", float, double) {
  test::random rng(4);
  for (index_t m = 1; m <= 14; ++m) {
    for (index_t n = 1; n <= 150; n += n < 36 ? 1 : 7) check_product<TestType>(rng, m, n, 5);
  }
  for (int round = 0; round < 4; ++round) {
    check_product<TestType>(rng, rng.between(13, 16), rng.between(780, 900), 260);
    check_product<TestType>(rng, rng.between(97, 130), rng.between(5, 40), 260);
    check_product<TestType>(rng, rng.between(1, 3), rng.between(500, 600), 520);
    check_product<TestType>(rng, rng.between(500, 600), rng.between(1, 5), 520);
  }
}

TEMPLATE_TEST_CASE("gemm equals the reference on both sides of every switch between kernels", "[kernels]", float,
                   double) {
  test::random rng(22);
  // Rows, columns and depth, in each dense layout of A and B.
  const auto check = [&](index_t m, index_t n, index_t k) {
    using T = TestType;
    const auto a = rng.values<T>(m * k, 0, rng.pick({0, 0, 1}));
    const auto b = rng.values<T>(k * n, 0, rng.pick({0, 0, 1}));
    const auto c = rng.values<T>(m * n);
    const sb::gemm_options<T> options = {rng.pick<T>({1, T(0.3)}), rng.pick<T>({0, T(-1.7)})};
    const auto expected = reference::gemm(m, n, k, options.alpha, a, b, options.beta, c);
    for (int layout = 0; layout < 4; ++layout) {
      const dense_matrix<T> left(a, m, k, layout % 2 == 1);
      const dense_matrix<T> right(b, k, n, layout / 2 == 1);
      for (const sb::context& ctx : test::contexts()) {
        CAPTURE(sb::name(ctx.target()), ctx.threads(), m, n, k, layout);
        auto out = c;
        sb::gemm(ctx, left.view, right.view, sb::row_major(out.data(), m, n), options);
        REQUIRE_SAME_BITS(test::bits(out), expected);
      }
    }
  };
  for (index_t few = 1; few <= 9; ++few) {
    for (const index_t many : {3, 4, 17, 65}) check(many, few, rng.pick<index_t>({7, 8, 15, 16, 17, 271}));
    check(few, rng.between(129, 140), 19);
    check(few, rng.between(1, 9), rng.pick<index_t>({2047, 2048, 4096 + 300}));
  }
  for (const index_t k : {511, 512, 1023, 1024, 1100, 2048 + 1024 + 5, 4096 + 1024 + 5})
    check(rng.between(9, 40), 1, k);
  check(257, 1, 1024);
  check(70, 3, 2100);
  check(2, 3, 70'000);
  check(1, 4200, 9);
  check(4, 1100, 261);
  check(12, 20, 5000);
  for (const index_t m : {128, 129}) check(m, 32, 16);
}

TEST_CASE("gemm takes inputs with zero strides, and does not read what the contract leaves out", "[kernels]") {
  const auto row = test::data<float>(1, 20);
  const test::guarded_pages pages(1);
  const auto unreadable = sb::strided(reinterpret_cast<const float*>(pages.end()), 20, 20, 0, 1);
  std::vector<float> a;
  for (int i = 0; i < 20; ++i) a.insert(a.end(), row.begin(), row.end());
  const auto expected = reference::gemm<float>(20, 20, 20, 1, a, test::filled(400, row[0]), 0, test::filled(400, 0.0F));
  for (const sb::context& ctx : test::contexts()) {
    auto c = test::filled(400, NAN);
    const auto out = sb::row_major(c.data(), 20, 20);
    sb::gemm(ctx, sb::strided(row.data(), 20, 20, 0, 1), sb::strided(row.data(), 20, 20, 0, 0), out, sb::blocked);
    REQUIRE_SAME_BITS(test::bits(c), expected);
    sb::gemm(ctx, unreadable, unreadable, out, {.alpha = -0.0F, .beta = 1});
    REQUIRE_SAME_BITS(test::bits(c), expected);
  }
}

TEST_CASE("gemm refuses wrong shapes and overlap, and writes nothing") {
  auto memory = test::data<double>(1, 100);
  const auto before = memory;
  const auto at = [&](int offset, int rows, int cols) { return sb::row_major(memory.data() + offset, rows, cols); };
  CHECK_REFUSED(sb::gemm(at(0, 2, 3), at(10, 4, 5), at(50, 2, 5)), "samebits::gemm: A is 2 x 3 and B is 4 x 5");
  CHECK_REFUSED(sb::gemm(at(0, 2, 4), at(10, 4, 5), at(50, 5, 2)), "C is 5 x 2, but must be 2 x 5");
  CHECK_REFUSED(sb::gemm(at(0, 2, 4), at(10, 4, 5), at(29, 2, 5)), "C is 2 x 5 and B is 4 x 5: they overlap");
  CHECK_REFUSED(sb::gemm(at(0, 3, 3), at(10, 3, 3), at(0, 3, 3)), "C is 3 x 3 and A is 3 x 3: they overlap");
  CHECK_REFUSED(sb::gemm(at(0, 2, 4), at(10, 4, 5), sb::strided(&memory[50], 2, 5, 4, 1)), "with itself");
  CHECK_REFUSED(sb::gemm(at(0, 2, 4), at(10, 4, 5), sb::strided(&memory[50], 2, 5, 0, 1)), "with itself");
  REQUIRE_SAME_BITS(test::bits(memory), before);
}

TEST_CASE("gemm accepts disjoint column slices of one buffer") {
  std::vector<float> memory = {1, 2, 5, 6, 0, 0, 3, 4, 7, 8, 0, 0};
  const auto all = sb::row_major(memory.data(), 2, 6);
  sb::gemm(all.slice_cols(0, 2), sb::transposed(all.slice_cols(2, 2)), all.slice_cols(4, 2));
  CHECK(memory == std::vector<float>{1, 2, 5, 6, 17, 23, 3, 4, 7, 8, 39, 53});
}
