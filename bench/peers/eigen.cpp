// Compiled for this machine's CPU.
#include <Eigen/Core>

#include "library.hpp"

namespace bench {
namespace {

template <class T>
using vector = Eigen::Matrix<T, Eigen::Dynamic, 1>;
template <class T>
using matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
template <class Plain>
using aligned = Eigen::Map<Plain, Eigen::Aligned64>;

template <class T>
task gemm(gemm_problem<T>& p) {
  return [&p] {
    aligned<matrix<T>>(p.out.data(), p.m, p.n).noalias() =
        aligned<matrix<T>>(p.a.data(), p.m, p.k) * aligned<matrix<T>>(p.b.data(), p.k, p.n);
  };
}

template <class T>
task sum(sum_problem<T>& p) {
  using values = aligned<const vector<T>>;
  if (p.y == nullptr) return [&p] { p.out[0] = values(p.x, p.n).sum(); };
  return [&p] { p.out[0] = values(p.x, p.n).dot(values(p.y, p.n)); };
}

template <class T>
task line_sums(line_sums_problem<T>& p) {
  using values = aligned<const matrix<T>>;
  if (p.of_rows)
    return [&p] { aligned<vector<T>>(p.out.data(), p.rows) = values(p.a, p.rows, p.cols).rowwise().sum(); };
  return [&p] { aligned<matrix<T>>(p.out.data(), 1, p.cols) = values(p.a, p.rows, p.cols).colwise().sum(); };
}

std::string version() {
#if defined(EIGEN_VERSION_STRING)
  const std::string number = EIGEN_VERSION_STRING;
#else
  const std::string number = "3." + std::to_string(EIGEN_MAJOR_VERSION) + "." + std::to_string(EIGEN_MINOR_VERSION);
#endif
  return number + "; " + Eigen::SimdInstructionSetsInUse();
}

const bool added = add_peer({"Eigen", version(), &gemm<float>, &gemm<double>, &sum<float>, &sum<double>,
                             &line_sums<float>, &line_sums<double>});

}  // namespace
}  // namespace bench
