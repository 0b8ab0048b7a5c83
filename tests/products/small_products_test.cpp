// The short way for small products, plans, and how a product is shared out among many threads.
#include <numeric>

#include <samebits/gemm_plan.hpp>

#include "reference/products.hpp"
#include "support/harness.hpp"
#include "support/modes.hpp"

using test::index_t;

namespace {

/// Row-major, with `gap` values between the rows, and ending at an unmapped page.
template <class T>
struct gapped_matrix {
  gapped_matrix(const std::vector<T>& values, index_t rows, index_t cols, index_t gap)
      : count(rows * (cols + gap) - gap),
        pages(static_cast<std::size_t>(count) * sizeof(T)),
        view(sb::strided(reinterpret_cast<T*>(pages.end()) - count, rows, cols, cols + gap, 1)) {
    std::fill_n(view.data(), count, T{7});
    for (index_t i = 0; i < rows * cols; ++i) view(i / cols, i % cols) = values.data()[i];
  }
  std::vector<T> with_gaps() const { return {view.data(), view.data() + count}; }

  index_t count;
  test::guarded_pages pages;
  sb::matrix_view<T> view;
};

}  // namespace

TEMPLATE_TEST_CASE("small products and their plans equal the reference in any floating-point mode", "[kernels]", float,
                   double) {
  using T = TestType;
  test::random rng(3);
  for (index_t n = 1; n <= 260; n += n < 36 ? 1 : rng.between(1, 9)) {
    const bool has_edge = n > 16 && n % 2 == 0;
    const index_t m = has_edge ? rng.between(9, 45) : n > 230 ? n : rng.between(1, 21);
    const index_t cols = has_edge ? n / 8 * 8 + rng.between(1, 4) : n > 230 ? 19 : n;
    const index_t k = n > 230 && !has_edge ? 256 : rng.between(1, 20);
    const index_t gap = rng.between(0, 2);
    const auto a = rng.values<T>(m * k, 0, n % 3 == 0 ? 3 : 0);
    const auto b = rng.values<T>(k * cols, n % 7 == 0 ? std::numeric_limits<T>::min_exponent : 0);
    const auto old = test::filled<T>(m * cols, NAN);
    const gapped_matrix<T> left(a, m, k, gap);
    const gapped_matrix<T> right(b, k, cols, gap);
    const gapped_matrix<T> expected(reference::gemm(m, cols, k, T{1}, a, b, T{0}, old), m, cols, gap);
    for (const sb::context& ctx : test::contexts()) {
      CAPTURE(sb::name(ctx.target()), m, cols, k, gap);
      const gapped_matrix<T> out(old, m, cols, gap);
      const gapped_matrix<T> planned(old, m, cols, gap);
      {
        const test::scoped_mode set(test::all_modes[static_cast<std::size_t>(n) % std::size(test::all_modes)]);
        sb::gemm(ctx, left.view, right.view, out.view);
        sb::gemm_plan<T>(ctx, left.view, right.view, out.view)(left.view.data(), right.view.data(),
                                                               planned.view.data());
      }
      REQUIRE_SAME_BITS(test::bits(out.with_gaps()), expected.with_gaps());
      REQUIRE_SAME_BITS(test::bits(planned.with_gaps()), expected.with_gaps());
    }
  }
}

TEST_CASE("a plan keeps its options, and plans and built-in arrays still refuse overlap") {
  float a[3][3] = {{1, 2, 3}, {4, 5, 6}, {7, 8, 9}};
  const float b[3][3] = {{0, 1, 0}, {1, 0, 0}, {0, 0, 2}};
  float c[3][3] = {};
  const auto view = [](auto& m) { return sb::row_major(&m[0][0], 3, 3); };
  sb::gemm(a, b, c);
  CHECK(std::vector(c[2], c[2] + 3) == std::vector<float>{8, 7, 18});
  sb::gemm_plan<float>(view(a), view(b), view(c), {.alpha = 2, .beta = 1})(a[0], b[0], c[0]);
  CHECK(std::vector(c[2], c[2] + 3) == std::vector<float>{24, 21, 54});
  const sb::gemm_plan<float> plan(view(a), view(b), view(c));
  CHECK_REFUSED(plan(a[0], b[0], a[0]), "overlap");
  CHECK_REFUSED(plan(nullptr, b[0], c[0]), "null");
  CHECK_REFUSED(sb::gemm(a, b, a), "overlap");
  CHECK_REFUSED(sb::gemm_plan<float>(view(a), view(b).slice_rows(0, 2), view(c)), "as many columns");
  CHECK(a[2][2] == 9);
}

TEST_CASE("16 and 64 threads get even shares of a product, and move little memory for them") {
  using namespace sb::detail;
  const block_sizes sizes = sizes_for({48 << 10, 2 << 20});
  for (const index_t threads : {2, 16, 64}) {
    const sb::context ctx = test::with_sizes(sizes, {.threads = threads, .executor = test::in_reverse});
    for (const auto& [rows, cols] : {std::pair<index_t, index_t>{1024, 1024},
                                     {1531, 1531},
                                     {2048, 2048},
                                     {4096, 4096},
                                     {8192, 256},
                                     {96, 16384}}) {
      const product<float> whole = gemm_product<float>({nullptr, rows, 1024, 0, 0}, {nullptr, rows, cols, 0, 0}, 1, 0);
      const product_cut cut(ctx, whole, block_columns<float>(sizes, cols, 1024));
      // Whichever thread is free takes the next task.
      auto outputs = test::filled<index_t>(threads);
      index_t lines_read = 0;
      for (index_t task = 0; task < cut.tasks(); ++task) {
        const product<float> part = cut.part(whole, task);
        *std::ranges::min_element(outputs) += part.rows * part.cols;
        lines_read += part.rows + part.cols;
      }
      CAPTURE(threads, rows, cols, cut.tasks());
      CHECK(std::accumulate(outputs.begin(), outputs.end(), index_t{0}) == rows * cols);
      CHECK(std::ranges::max(outputs) * threads * 100 <= rows * cols * 110);
      // Each row of A or column of B that a task reads serves at least 40 outputs.
      CHECK(lines_read * 40 <= rows * cols);
    }
  }
}
