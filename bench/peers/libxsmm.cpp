// libxsmm, which generates the code of a small product for its exact sizes while the program runs.
#include <sched.h>

#include <stdexcept>

#include "library.hpp"

// Last, since its macros break the standard library's headers.
#include <libxsmm.h>

/// The static library calls it under a name that glibc has dropped.
extern "C" int yield_for_libxsmm() __asm__("pthread_yield");
int yield_for_libxsmm() { return sched_yield(); }

namespace bench {
namespace {

/// It is column-major, so it computes the transpose.
template <class T>
task product(gemm_problem<T>& p) {
  const auto m = static_cast<libxsmm_blasint>(p.m);
  const auto n = static_cast<libxsmm_blasint>(p.n);
  const auto k = static_cast<libxsmm_blasint>(p.k);
  const libxsmm_mmfunction<T> kernel(LIBXSMM_GEMM_FLAG_NONE, n, m, k, T{1}, T{0}, LIBXSMM_PREFETCH_NONE);
  if (!kernel) throw std::runtime_error("libxsmm has no kernel for this CPU");
  return [kernel, &p] { kernel(p.b.data(), p.a.data(), p.out.data()); };
}

const bool added =
    add_peer(library("libxsmm", LIBXSMM_VERSION, &product<float>, &product<double>).for_small_products());

}  // namespace
}  // namespace bench
