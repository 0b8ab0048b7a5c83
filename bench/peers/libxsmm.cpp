// libxsmm, which generates the code of a small product for its exact sizes while the program runs.
#include <libxsmm.h>

#include <stdexcept>

#include "library.hpp"

namespace bench {
namespace {

/// It is column-major, so it computes the transpose.
template <class T>
task product(gemm_problem<T>& p) {
  const libxsmm_datatype type = sizeof(T) == 4 ? LIBXSMM_DATATYPE_F32 : LIBXSMM_DATATYPE_F64;
  const auto m = static_cast<libxsmm_blasint>(p.m);
  const auto n = static_cast<libxsmm_blasint>(p.n);
  const auto k = static_cast<libxsmm_blasint>(p.k);
  const libxsmm_gemmfunction kernel = libxsmm_dispatch_gemm(
      libxsmm_create_gemm_shape(n, m, k, n, k, n, type, type, type, type), LIBXSMM_GEMM_FLAG_BETA_0, 0);
  if (kernel == nullptr) throw std::runtime_error("libxsmm has no kernel for this CPU");
  libxsmm_gemm_param arrays = {};
  arrays.a.primary = p.b.data();
  arrays.b.primary = p.a.data();
  arrays.c.primary = p.out.data();
  return [kernel, arrays] { kernel(&arrays); };
}

const bool added =
    add_peer(library("libxsmm", LIBXSMM_VERSION, &product<float>, &product<double>).for_small_products());

}  // namespace
}  // namespace bench
