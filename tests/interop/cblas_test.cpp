// The CBLAS-style calls against OpenBLAS, within the error bound, and against our own calls, bit for bit.
#include <cblas.h>
#include <samebits/interop/cblas.h>

#include <samebits/gemm.hpp>
#include <samebits/statistics.hpp>
#include <samebits/sum.hpp>

#include "support/assertions.hpp"

using test::index_t;

namespace {

template <class T>
auto by_type(auto for_float, auto for_double) {
  return std::get < sizeof(T) == 4 ? 0 : 1 > (std::tuple(for_float, for_double));
}
#define OURS(f) by_type<T>(samebits_s##f, samebits_d##f)
#define THEIRS(f) by_type<T>(cblas_s##f, cblas_d##f)

int size_between(test::random& rng, int low, int high) { return static_cast<int>(rng.between(low, high)); }

/// Stored as CBLAS says, with values below 1. The sizes are those after `trans`.
template <class T>
struct stored_matrix {
  stored_matrix(test::random& rng, CBLAS_ORDER layout, CBLAS_TRANSPOSE trans, int rows, int cols) {
    const bool by_rows = (layout == CblasRowMajor) == (trans == CblasNoTrans);
    lead = std::max(by_rows ? cols : rows, 1) + size_between(rng, 0, 2);
    values = rng.values<T>(lead * (by_rows ? rows : cols) + 1);
    view = by_rows ? sb::strided(values.data(), rows, cols, lead, 1) : sb::strided(values.data(), rows, cols, 1, lead);
  }
  int lead;
  std::vector<T> values;
  sb::matrix_view<T> view;
};

template <class T>
struct stored_vector {
  stored_vector(test::random& rng, int count, int step)
      : values(rng.values<T>(count * std::abs(step) + 1)),
        view(values.data() + (step < 0 ? -step * std::max(count - 1, 0) : 0), count, step) {}
  sb::matrix_view<T> column() const { return sb::strided(view.data(), view.size(), 1, view.step(), 1); }
  std::vector<T> values;
  sb::vector_view<T> view;
};

/// Each side errs by at most (terms + 2) u times the sum of the magnitudes.
template <class T>
void require_within_bound(const std::vector<T>& ours, const std::vector<T>& theirs, int terms, T magnitudes) {
  T largest = 0;
  for (std::size_t i = 0; i < ours.size(); ++i)
    largest = std::abs(ours[i] - theirs[i]) <= largest ? largest : std::abs(ours[i] - theirs[i]);
  REQUIRE(largest <= static_cast<T>(terms + 2) * std::numeric_limits<T>::epsilon() * magnitudes);
}

}  // namespace

TEMPLATE_TEST_CASE("gemm and gemv, in every layout, transpose and increment", "", float, double) {
  using T = TestType;
  test::random rng(93);
  const auto layout = GENERATE(CblasRowMajor, CblasColMajor);
  const auto trans = GENERATE(CblasNoTrans, CblasTrans, CblasConjTrans);
  for (int round = 0; round < 48; ++round) {
    const int m = size_between(rng, 1, 20);
    const int n = size_between(rng, 0, 20);
    const int k = size_between(rng, round % 2, round % 5 == 0 ? 300 : 9);
    const T alpha = rng.pick<T>({1, -2, 0.75, 0});
    const T beta = rng.pick<T>({0, 1, -0.5});
    const auto trans_b = std::array{CblasNoTrans, CblasTrans, CblasConjTrans}.data()[round % 3];
    const stored_matrix<T> a(rng, layout, trans, m, k);
    const stored_matrix<T> b(rng, layout, trans_b, k, n);
    const stored_matrix<T> c(rng, layout, CblasNoTrans, m, n);
    CAPTURE(layout, trans, round, m, n, k);
    const auto product_by = [&](auto gemm) {
      std::vector<T> out = c.values;
      gemm(layout, trans, trans_b, m, n, k, alpha, a.values.data(), a.lead, b.values.data(), b.lead, beta, out.data(),
           c.lead);
      return out;
    };
    const auto product = product_by(OURS(gemm));
    require_within_bound(product, product_by(THEIRS(gemm)), k, static_cast<T>(2 * k + 1));
    sb::gemm(a.view, b.view, c.view, {alpha, beta});
    REQUIRE_SAME_BITS(test::bits(product), c.values);

    constexpr int steps[] = {1, -1, 3, -2};
    const stored_vector<T> x(rng, k, steps[round % 4]);
    const stored_vector<T> y(rng, m, steps[round / 4 % 4]);
    const auto vector_by = [&](auto gemv) {
      std::vector<T> out = y.values;
      gemv(layout, trans, trans == CblasNoTrans ? m : k, trans == CblasNoTrans ? k : m, alpha, a.values.data(), a.lead,
           x.values.data(), steps[round % 4], beta, out.data(), steps[round / 4 % 4]);
      return out;
    };
    const auto vector = vector_by(OURS(gemv));
    require_within_bound(vector, vector_by(THEIRS(gemv)), k, static_cast<T>(2 * k + 1));
    if (k > 0) sb::gemm(a.view, x.column(), y.column(), {alpha, beta});
    REQUIRE_SAME_BITS(test::bits(vector), y.values);
  }
}

TEMPLATE_TEST_CASE("dot, asum and nrm2, with every increment", "", float, double) {
  using T = TestType;
  test::random rng(94);
  const int n = GENERATE(0, 1, 33, 2500);
  const int incx = GENERATE(1, 2, -1, -3, 0);
  const int incy = GENERATE(1, -2);
  CAPTURE(n, incx, incy);
  const stored_vector<T> x(rng, n, incx);
  const stored_vector<T> y(rng, n, incy);
  const T dot = OURS(dot)(n, x.values.data(), incx, y.values.data(), incy);
  const T asum = OURS(asum)(n, x.values.data(), incx);
  const T nrm2 = OURS(nrm2)(n, x.values.data(), incx);
  std::vector<T> magnitudes;
  for (int i = 0; i < n && incx > 0; ++i) magnitudes.push_back(std::abs(x.view[i]));
  REQUIRE_SAME_BITS(test::bits<T>({dot, asum, nrm2}),
                    (std::vector<T>{sb::dot(x.view, y.view), sb::sum(magnitudes), sb::norm2(x.view)}));
  // OpenBLAS's releases disagree on nrm2 for an increment below 1.
  const T their_norm = incx > 0 ? THEIRS(nrm2)(n, x.values.data(), incx) : nrm2;
  require_within_bound<T>({dot, asum, nrm2},
                          {THEIRS(dot)(n, x.values.data(), incx, y.values.data(), incy),
                           THEIRS(asum)(n, x.values.data(), incx), their_norm},
                          n, static_cast<T>(n) / 4 + 1);
}

TEST_CASE("a quick return leaves the output untouched, and unread inputs may be null") {
  const std::vector<float> odd = {-0.0F, test::from_bits<float>(0xffc01234)};
  std::vector<float> c = odd;
  CHECK(samebits_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, 1, 2, 3, 0, nullptr, 3, nullptr, 2, 1, c.data(), 2) ==
        SAMEBITS_OK);
  CHECK(samebits_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, 1, 2, 0, 5, nullptr, 1, nullptr, 2, 1, c.data(), 2) ==
        SAMEBITS_OK);
  CHECK(samebits_sgemv(CblasRowMajor, CblasNoTrans, 2, 0, 5, nullptr, 1, nullptr, 1, 0, c.data(), 1) == SAMEBITS_OK);
  CHECK(samebits_sgemv(CblasRowMajor, CblasNoTrans, 2, 3, 0, nullptr, 3, nullptr, -1, 1, c.data(), 1) == SAMEBITS_OK);
  CHECK(test::bits(c) == test::bits(odd));
  CHECK(samebits_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, 1, 2, 3, 0, nullptr, 3, nullptr, 2, 0, c.data(), 2) ==
        SAMEBITS_OK);
  CHECK(test::bits(c) == std::vector<std::uint32_t>{0, 0});
  CHECK(samebits_sdot(-1, nullptr, 1, nullptr, 1) + samebits_sasum(-1, nullptr, 1) + samebits_snrm2(-1, nullptr, 1) ==
        0);
}

TEST_CASE("parts of one matrix may interleave") {
  // A is the top right block, x is elements 1 and 8, and y is on the diagonal.
  std::vector<double> m = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  std::vector<double> expected = m;
  CHECK(samebits_dgemv(CblasRowMajor, CblasNoTrans, 2, 2, 1, &m[2], 4, &m[1], 7, 1, &m[0], 5) == SAMEBITS_OK);
  cblas_dgemv(CblasRowMajor, CblasNoTrans, 2, 2, 1, &expected[2], 4, &expected[1], 7, 1, &expected[0], 5);
  CHECK(m == expected);
}

TEST_CASE("an output that overlaps an input is computed from the values before the call") {
  std::vector<double> m = {1, 2, 3, 4};
  CHECK(samebits_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, 2, 2, 2, 1, m.data(), 2, m.data(), 2, 1, m.data(),
                       2) == SAMEBITS_OK);
  CHECK(m == std::vector<double>{8, 12, 18, 26});
}

TEST_CASE("a bad argument gives a status and a cause, and nothing is written") {
  const std::vector<float> a(9, 1);
  std::vector<float> c(9, 7);
  const auto cause = [](int status) {
    return status == SAMEBITS_BAD_ARGUMENT ? std::string(samebits_last_error()) : "no error";
  };
  using Catch::Contains;
  CHECK_THAT(cause(samebits_sgemm(CblasColMajor, CblasTrans, CblasNoTrans, 2, 2, 3, 1, a.data(), 2, a.data(), 3, 0,
                                  c.data(), 2)),
             Contains("lda is 2, but must be at least 3"));
  CHECK_THAT(cause(samebits_sgemm(0, CblasTrans, CblasNoTrans, 2, 2, 3, 1, a.data(), 3, a.data(), 3, 0, c.data(), 2)),
             Contains("layout is 0"));
  CHECK_THAT(cause(samebits_sgemv(CblasRowMajor, 'N', 2, 2, 1, a.data(), 2, a.data(), 1, 0, c.data(), 1)),
             Contains("a transpose is 78"));
  CHECK_THAT(cause(samebits_sgemv(CblasRowMajor, CblasNoTrans, -2, 2, 1, a.data(), 2, a.data(), 1, 0, c.data(), 1)),
             Contains("must not be negative"));
  CHECK_THAT(cause(samebits_sgemv(CblasRowMajor, CblasNoTrans, 2, 2, 1, a.data(), 2, a.data(), 1, 0, c.data(), 0)),
             Contains("incy must not be 0"));
  CHECK_THAT(cause(samebits_sgemv(CblasRowMajor, CblasNoTrans, 2, 2, 1, nullptr, 2, a.data(), 1, 0, c.data(), 1)),
             Contains("null"));
  CHECK(std::isnan(samebits_sasum(2, nullptr, 1)));
  CHECK(c == std::vector<float>(9, 7));
}
