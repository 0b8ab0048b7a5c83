#include "comparison.hpp"
#include "inputs.hpp"
#include "ours.hpp"

namespace bench {
namespace {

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
