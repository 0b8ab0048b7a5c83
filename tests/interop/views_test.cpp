// Views of Eigen's types and of mdspan: std::mdspan where the standard library has it, and else the reference one.
#include <Eigen/Core>
#include <catch2/catch.hpp>
#include <samebits/gemm.hpp>
#include <samebits/interop/eigen.hpp>
#include <samebits/interop/mdspan.hpp>
#include <samebits/sum.hpp>

#if __has_include(<mdspan>) && __cplusplus > 202002L
#include <mdspan>
namespace md = std;
#elif __has_include(<experimental/mdspan>)
#include <experimental/mdspan>
namespace md = std::experimental;
#else
#define NO_MDSPAN
#endif

namespace {

namespace sb = samebits;

template <class Data>
constexpr bool has_view = requires(Data data) { sb::view(data); };

/// The very elements, and no copies.
template <class E>
void require_same_elements(E&& e) {
  const auto matrix = sb::view_as_matrix(e);
  const auto own = sb::view(e);
  REQUIRE((matrix.rows() == e.rows() && matrix.cols() == e.cols()));
  for (Eigen::Index i = 0; i < e.rows(); ++i) {
    for (Eigen::Index j = 0; j < e.cols(); ++j) {
      REQUIRE(&matrix(i, j) == &e.coeffRef(i, j));
      if constexpr (requires { own.step(); }) REQUIRE(&own[i + j] == &e.coeffRef(i, j));
    }
  }
}

}  // namespace

TEMPLATE_TEST_CASE("Eigen's matrices, maps and blocks are viewed in place", "", Eigen::MatrixXf,
                   (Eigen::Matrix<double, 5, 6, Eigen::RowMajor>), Eigen::ArrayXXd) {
  using T = typename TestType::Scalar;
  TestType m = TestType::Zero(5, 6);
  require_same_elements(m);
  require_same_elements(m.block(1, 2, 3, 2));
  require_same_elements(m.transpose().bottomRows(2));
  require_same_elements(m.row(2));
  require_same_elements(m.col(3).tail(2));
  require_same_elements(m.matrix().diagonal());
  using strides = Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>;
  require_same_elements(Eigen::Map<Eigen::Matrix<T, -1, -1>, 0, strides>(m.data() + 1, 2, 3, strides(7, 2)));
  require_same_elements(Eigen::Ref<Eigen::Matrix<T, -1, 1>, 0, Eigen::InnerStride<>>(m.col(1)));
  STATIC_REQUIRE(std::is_same_v<decltype(sb::view(std::as_const(m).leftCols(2))), sb::matrix_view<const T>>);
  STATIC_REQUIRE(std::is_same_v<decltype(sb::view(m.row(0))), sb::vector_view<T>>);
  STATIC_REQUIRE(!has_view<decltype(m + m)>);
  STATIC_REQUIRE(!has_view<decltype(m.reverse())>);
}

TEST_CASE("Eigen's blocks go through the calls") {
  Eigen::MatrixXd m = Eigen::VectorXd::LinSpaced(30, 1, 30).reshaped(5, 6);
  const Eigen::VectorXd expected = m.leftCols(5) * m.row(1).head(5).transpose();
  sb::gemm(sb::view(m.leftCols(5)), sb::view_as_matrix(m.row(1).head(5).transpose()), sb::view_as_matrix(m.col(5)));
  CHECK(m.col(5) == expected);
  CHECK(sb::sum(sb::view(m.row(0))) == m.row(0).sum());
}

#if defined(NO_MDSPAN)
TEST_CASE("mdspans are viewed in place") { WARN("SKIPPED: there is no mdspan"); }
#else
namespace {

struct doubling {
  using offset_policy = doubling;
  using element_type = float;
  using reference = float;
  using data_handle_type = float*;
  static float access(const float* data, std::size_t i) { return 2 * data[i]; }
};

}  // namespace

TEST_CASE("mdspans are viewed in place") {
  std::vector<float> values(100);
  const auto same = [&](const auto& m) {
    const auto view = sb::view(m);
    return view.steps() == 2 && view.batch() == 3 && view.width() == 4 && &view(1, 2, 3) == &m[std::array{1, 2, 3}] &&
           &view(0, 1, 2) == &m[std::array{0, 1, 2}];
  };
  using sizes = md::dextents<int, 3>;
  CHECK(same(md::mdspan<float, md::extents<std::size_t, 2, 3, 4>>(values.data())));
  CHECK(same(md::mdspan<const float, sizes, md::layout_left>(values.data(), 2, 3, 4)));
  CHECK(same(md::mdspan<float, sizes, md::layout_stride>(
      values.data(), md::layout_stride::mapping<sizes>(sizes(2, 3, 4), std::array{2, 30, 5}))));
  values.assign({1, 2, 3, 4, 0, 0, 0, 0});
  using matrix = md::mdspan<float, md::dextents<int, 2>>;
  const md::mdspan<float, md::dextents<int, 2>, md::layout_left> flipped(values.data(), 2, 2);
  sb::gemm(sb::view(matrix(values.data(), 2, 2)), sb::view(flipped), sb::view(matrix(&values[4], 2, 2)));
  CHECK(values == std::vector<float>{1, 2, 3, 4, 5, 11, 11, 25});
  CHECK(sb::sum(sb::view(md::mdspan<float, md::dextents<int, 1>>(values.data(), 4))) == 10);
  CHECK(sb::view(matrix(nullptr, 0, 3)).empty());
  STATIC_REQUIRE(!has_view<md::mdspan<float, sizes, md::layout_right, doubling>>);
  STATIC_REQUIRE(!has_view<md::mdspan<float, md::dextents<int, 4>>>);
}
#endif
