#include <samebits/gemm.hpp>

#include "comparison.hpp"

namespace bench {
namespace {

namespace sb = samebits;

template <class T>
task our_gemm(gemm_problem<T>& p) {
  return [&p] {
    sb::gemm(sb::row_major(p.a.data(), p.m, p.k), sb::row_major(p.b.data(), p.k, p.n),
             sb::row_major(p.out.data(), p.m, p.n));
  };
}

template <class T>
void add_square_rows(const std::string& type) {
  for (const index_t n : {64, 100, 256, 511, 1024}) {
    const auto make = [n] { return std::make_shared<gemm_problem<T>>(gemm_problem<T>{n, n, n}); };
    compare({"gemm " + type + " " + std::to_string(n), n == 256 || n == 1024 ? 0.9 : 0}, make, our_gemm<T>);
  }
}

}  // namespace

void add_product_rows() {
  add_square_rows<float>("float");
  add_square_rows<double>("double");
}

}  // namespace bench
