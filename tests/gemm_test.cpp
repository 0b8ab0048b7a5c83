#include <samebits/gemm.hpp>

#include "reference/products.hpp"
#include "support/harness.hpp"

using test::index_t;

namespace {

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
