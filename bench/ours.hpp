// samebits and plain loops, as makers of the work in library.hpp.
#pragma once

#include <algorithm>
#include <samebits/exact_matrix.hpp>
#include <samebits/gemm.hpp>
#include <samebits/gru.hpp>
#include <samebits/linear.hpp>
#include <samebits/rows.hpp>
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

/// The product goes into an exact matrix, and is not rounded.
inline task our_unrounded_gemm(gemm_problem<float>& p) {
  return [&p, sums = sb::exact_matrix<float>(p.m, p.n)]() mutable {
    sums.add_product(sb::row_major(p.a.data(), p.m, p.k), sb::row_major(p.b.data(), p.k, p.n));
  };
}

inline sb::gru_weights<float> weights_of(const gru_problem& p) {
  return {.weight_ih = sb::row_major(p.weight_ih.data(), 3 * p.hidden, p.input),
          .weight_hh = sb::row_major(p.weight_hh.data(), 3 * p.hidden, p.hidden),
          .bias_ih = p.bias_ih,
          .bias_hh = p.bias_hh};
}

/// On the first `steps` steps and `batch` rows' worth of the data.
inline task our_gru_on(gru_problem& p, index_t steps, index_t batch) {
  return [=, &p, net = sb::gru<float>(weights_of(p))] {
    std::fill_n(p.state.begin(), batch * p.hidden, 0.0F);
    net(sb::time_major(p.x.data(), steps, batch, p.input), sb::time_major(p.state.data(), 1, batch, p.hidden),
        sb::time_major(p.out.data(), steps, batch, p.hidden));
  };
}

inline task our_gru(gru_problem& p) { return our_gru_on(p, p.steps, p.batch); }

inline task our_cell(cell_problem& p) {
  const sb::gru_cell<float> cell(weights_of(p.layer));
  return [&p, cell, ctx = sb::context(), space = std::make_shared<sb::workspace>(cell.prepare(1))] {
    std::fill(p.out.begin(), p.out.end(), 0.0F);
    const auto x = sb::time_major(p.layer.x.data(), cell_problem::steps, 1, cell_problem::input);
    for (index_t t = 0; t < x.steps(); ++t)
      cell.step(ctx, x.step(t), sb::row_major(p.out.data(), 1, cell_problem::hidden), {.scratch = space.get()});
  };
}

template <class T, class Method>
task our_sum(sum_problem<T>& p) {
  if constexpr (!std::is_same_v<Method, sb::blocked_t>) {
    if (p.y == nullptr) return [&p] { p.out[0] = sb::sum(sb::strided(p.x, p.n, 1), Method()); };
  }
  return [&p] { p.out[0] = sb::dot(sb::strided(p.x, p.n, 1), sb::strided(p.y, p.n, 1), Method()); };
}

template <class T, class Method>
task our_line_sums(line_sums_problem<T>& p) {
  const auto a = sb::row_major(p.a, p.rows, p.cols);
  return [&p, a] { p.of_rows ? sb::row_sums(a, p.out, Method()) : sb::col_sums(a, p.out, Method()); };
}

inline task our_rows(rows_problem& p) {
  const auto x = sb::row_major(p.x.data(), p.rows, p.cols);
  const auto y = sb::row_major(p.out.data(), p.rows, p.cols);
  return [&p, x, y] { p.is_softmax ? sb::softmax(x, y) : sb::layer_norm(x, y, {.weight = p.weight, .bias = p.bias}); };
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
