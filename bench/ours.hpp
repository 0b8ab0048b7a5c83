// samebits and plain loops, as makers of the work in library.hpp.
#pragma once

#include <algorithm>
#include <samebits/gemm.hpp>
#include <samebits/sum.hpp>

#include "library.hpp"

namespace bench {

namespace sb = samebits;

template <class T, class Method = sb::blocked_t>
task our_gemm(gemm_problem<T>& p) {
  return [&p] {
    sb::gemm(sb::row_major(p.a.data(), p.m, p.k), sb::row_major(p.b.data(), p.k, p.n),
             sb::row_major(p.out.data(), p.m, p.n), Method());
  };
}

template <class T, class Method>
task our_sum(sum_problem<T>& p) {
  if constexpr (!std::is_same_v<Method, sb::blocked_t>) {
    if (p.y == nullptr) return [&p] { p.out[0] = sb::sum(sb::strided(p.x, p.n, 1), Method()); };
  }
  return [&p] { p.out[0] = sb::dot(sb::strided(p.x, p.n, 1), sb::strided(p.y, p.n, 1), Method()); };
}

template <class T>
task plain_sum(sum_problem<T>& p) {
  return [&p] {
    T sum = 0;
    for (index_t i = 0; p.y == nullptr && i < p.n; ++i) sum += p.x[i];
    for (index_t i = 0; p.y != nullptr && i < p.n; ++i) sum += p.x[i] * p.y[i];
    p.out[0] = sum;
  };
}

template <class T>
task plain_gemm(gemm_problem<T>& p) {
  return [&p] {
    std::fill(p.out.begin(), p.out.end(), T{0});
    for (index_t i = 0; i < p.m; ++i) {
      for (index_t k = 0; k < p.k; ++k) {
        for (index_t j = 0; j < p.n; ++j)
          p.out.data()[i * p.n + j] += p.a.data()[i * p.k + k] * p.b.data()[k * p.n + j];
      }
    }
  };
}

}  // namespace bench
