// samebits and plain loops, as makers of the work in library.hpp.
#pragma once

#include <algorithm>
#include <samebits/gemm.hpp>
#include <samebits/gru.hpp>
#include <samebits/linear.hpp>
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

/// In the problem's own form, and on its threads.
template <class T>
task our_product(gemm_problem<T>& p) {
  const sb::context ctx({.threads = p.threads});
  const auto a = sb::row_major(p.a.data(), p.m, p.k);
  const auto b =
      p.b_is_transposed() ? sb::transposed(sb::row_major(p.b.data(), p.n, p.k)) : sb::row_major(p.b.data(), p.k, p.n);
  const auto c = sb::row_major(p.out.data(), p.m, p.n);
  if (p.form == weights::packed) return [=, layer = sb::linear<T>(sb::transposed(b))] { layer(ctx, a, c); };
  return [=] { sb::gemm(ctx, a, b, c); };
}

inline sb::gru_weights<float> weights_of(const gru_problem& p) {
  return {.weight_ih = sb::row_major(p.weight_ih.data(), 3 * p.hidden, p.input),
          .weight_hh = sb::row_major(p.weight_hh.data(), 3 * p.hidden, p.hidden),
          .bias_ih = p.bias_ih,
          .bias_hh = p.bias_hh};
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
