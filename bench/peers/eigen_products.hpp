// Eigen's products. They are in its namespace, so that a second build can rename them along with it.
#pragma once

#include <Eigen/Core>

#include "library.hpp"

namespace Eigen::peer {

template <class T, int Order = RowMajor>
using matrix = Matrix<T, Dynamic, Dynamic, Order>;
template <class Plain>
using aligned = Map<Plain, Aligned64>;

template <int Order, class T>
void multiply(bench::gemm_problem<T>& p, const T* b) {
  aligned<matrix<T>>(p.out.data(), p.m, p.n).noalias() =
      aligned<matrix<T>>(p.a.data(), p.m, p.k) * aligned<const matrix<T, Order>>(b, p.k, p.n);
}

template <class T>
bench::task product(bench::gemm_problem<T>& p) {
  setNbThreads(p.threads);
  if (!p.b_is_transposed()) return [&p] { multiply<RowMajor>(p, p.b.data()); };
  bench::task as_given = [&p] { multiply<ColMajor>(p, p.b.data()); };
  if (p.form != bench::weights::packed) return as_given;
  return bench::fastest_of({as_given, [&p, b = p.reordered_b()] { multiply<RowMajor>(p, b.data()); }});
}

}  // namespace Eigen::peer
