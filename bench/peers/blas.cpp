#include <cblas.h>

#include "library.hpp"

namespace bench {
namespace {

template <class T, auto Gemm>
task gemm(gemm_problem<T>& p) {
  const auto m = static_cast<int>(p.m);
  const auto n = static_cast<int>(p.n);
  const auto k = static_cast<int>(p.k);
  return [=, &p] {
    Gemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, m, n, k, 1, p.a.data(), k, p.b.data(), n, 0, p.out.data(), n);
  };
}

const bool added = add_peer({"OpenBLAS", std::string(openblas_get_config()) + "; kernel " + openblas_get_corename(),
                             &gemm<float, cblas_sgemm>, &gemm<double, cblas_dgemm>});

}  // namespace
}  // namespace bench
