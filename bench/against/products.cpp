#include <array>

#include "against/rows.hpp"
#include "inputs.hpp"
#include "ours.hpp"

namespace bench {
namespace {

using sizes = std::array<index_t, 3>;

std::string text_of(const sizes& s) {
  return " " + std::to_string(s[0]) + " x " + std::to_string(s[1]) + " x " + std::to_string(s[2]);
}

template <class T>
void add_product(const std::string& what, sizes s, weights form = weights::row_major, int threads = 1) {
  share_row(
      with_type<T>(what) + text_of(s), [=] { return gemm_problem<T>{s[0], s[1], s[2], form, threads}; },
      our_product<T>);
}

template <class T>
void add_exact(const std::string& what, sizes s, void (*change)(gemm_problem<T>&),
               maker<gemm_problem<T>> ours = our_gemm<T, sb::exact_t>) {
  const auto make = [=] {
    gemm_problem<T> problem = {s[0], s[1], s[2]};
    if (change != nullptr) change(problem);
    return problem;
  };
  share_row(with_type<T>(what) + text_of(s), make, ours);
}

template <class T>
void add_rows_of() {
  for (const index_t n : {16, 64, 100, 129, 256, 511, 1024, 1531, 2048}) add_product<T>("gemm", {n, n, n});
  add_product<T>("gemm on 2 threads", {1024, 1024, 1024}, weights::row_major, 2);
  for (const index_t n : {256, 1024, 4096}) {
    add_product<T>("gemv, row-major", {1, n, n}, weights::transposed);
    add_product<T>("gemv, column-major", {1, n, n});
  }
  add_exact<T>("exact gemm", {512, 512, 512}, nullptr);
  add_exact<T>("exact gemm, cancelling", {512, 512, 512}, cancel);
}

[[maybe_unused]] const bool added = [] {
  add_rows_of<float>();
  add_rows_of<double>();
  for (const index_t rows : {1, 4, 16, 64}) add_product<float>("linear, packed", {rows, 1024, 1024}, weights::packed);
  for (const sizes& s : {sizes{4, 1024, 1024}, {1024, 4, 1024}, {4, 4, 100'000}}) add_product<float>("gemm", s);
  add_exact<float>("exact gemm, spread", {192, 92, 1792}, spread);
  add_exact<float>("exact matrix, spread", {192, 92, 1792}, spread, our_unrounded_gemm);
  return true;
}();

}  // namespace
}  // namespace bench
