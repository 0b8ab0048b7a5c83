#include <samebits/exact_matrix.hpp>

#include "comparison.hpp"
#include "ours.hpp"

namespace bench {
namespace {

/// The second half of k cancels the first.
template <class T>
void cancel(gemm_problem<T>& p) {
  const auto a = sb::row_major(p.a.data(), p.m, p.k);
  const auto b = sb::row_major(p.b.data(), p.k, p.n);
  for (index_t k = 0; k < p.k / 2; ++k) {
    for (index_t i = 0; i < p.m; ++i) a(i, p.k - 1 - k) = -a(i, k);
    for (index_t j = 0; j < p.n; ++j) b(p.k - 1 - k, j) = b(k, j);
  }
}

/// Over 55 binades, as a GRU's gradients are.
void spread(gemm_problem<float>& p) {
  std::mt19937 engine(3);
  for (float& value : p.a) value = std::ldexp(value, -static_cast<int>(engine() % 55));
}

/// The product goes into an exact matrix, and is not rounded.
task our_unrounded_gemm(gemm_problem<float>& p) {
  return [&p, sums = sb::exact_matrix<float>(p.m, p.n)]() mutable {
    sums.add_product(sb::row_major(p.a.data(), p.m, p.k), sb::row_major(p.b.data(), p.k, p.n));
  };
}

template <class T>
void add_exact_row(const row& described, index_t m, index_t n, index_t k, void (*change)(gemm_problem<T>&),
                   maker<gemm_problem<T>> ours = our_gemm<T, sb::exact_t>) {
  const auto make = [=] {
    auto problem = std::make_shared<gemm_problem<T>>(gemm_problem<T>{m, n, k});
    if (change != nullptr) change(*problem);
    return problem;
  };
  compare(described, make, ours, {"blocked", our_gemm<T>});
}

}  // namespace

void add_exact_product_rows() {
  add_exact_row<float>({"exact gemm float 512", time_at_most(2.5)}, 512, 512, 512, nullptr);
  add_exact_row<double>({"exact gemm double 512", time_at_most(4)}, 512, 512, 512, nullptr);
  add_exact_row<float>({"exact gemm float 512, cancelling", time_at_most(40)}, 512, 512, 512, cancel);
  add_exact_row<double>({"exact gemm double 512, cancelling", time_at_most(20)}, 512, 512, 512, cancel);
  add_exact_row<float>({"exact gemm float 192 x 92 x 1792, spread", time_at_most(30)}, 192, 92, 1792, spread);
  add_exact_row<float>({"exact matrix float 192 x 92 x 1792, spread", time_at_most(30)}, 192, 92, 1792, spread,
                       our_unrounded_gemm);
}

}  // namespace bench
