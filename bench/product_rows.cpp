#include <array>
#include <samebits/convert.hpp>
#include <samebits/gemm_plan.hpp>

#include "builds/builds.hpp"
#include "comparison.hpp"
#include "ours.hpp"

namespace bench {
namespace {

template <class T>
void add_product_row(row described, index_t m, index_t n, index_t k, weights form = weights::row_major, int threads = 1,
                     maker<gemm_problem<T>> ours = our_product<T>, yardstick<gemm_problem<T>> instead = {}) {
  described.peak_runs = static_cast<double>(m * n * k) * sizeof(T) / peak_bytes / threads;
  described.is_small_product = std::max({m, n, k}) <= 129 && form == weights::row_major;
  const auto make = [=] { return std::make_shared<gemm_problem<T>>(gemm_problem<T>{m, n, k, form, threads}); };
  add_case(peak_case(described), [] { return run_at_peak; }, described.round());
  compare(described, make, ours, instead);
}

template <class T>
void add_square_rows(const std::string& type) {
  for (const index_t n : {64, 100, 129, 256, 511, 1024, 1531, 2048}) {
    add_product_row<T>({"gemm " + type + " " + std::to_string(n),
                        speed_at_least(sizeof(T) == 8 ? 0.9
                                       : n <= 256     ? 0.95
                                       : n >= 1531    ? 0.97
                                                      : 0.9),
                        "square gemm", speed_at_least(1)},
                       n, n, n);
  }
}

task planned_product(gemm_problem<float>& p) {
  const sb::gemm_plan<float> plan(sb::row_major(p.a.data(), p.m, p.k), sb::row_major(p.b.data(), p.k, p.n),
                                  sb::row_major(p.out.data(), p.m, p.n));
  return [plan, &p] { plan(p.a.data(), p.b.data(), p.out.data()); };
}

void add_shape_rows() {
  for (const index_t rows : {1, 4, 16, 64}) {
    add_product_row<float>({"linear 1024 x 1024, packed, batch " + std::to_string(rows), speed_at_least(1)}, rows, 1024,
                           1024, weights::packed);
  }
  for (const index_t n : {256, 1024, 4096}) {
    const std::string name = "gemv " + std::to_string(n);
    add_product_row<float>({name + ", row-major", speed_at_least(n == 4096 ? 0.95 : 0.65)}, 1, n, n,
                           weights::transposed);
    add_product_row<float>({name + ", column-major", speed_at_least(0.8)}, 1, n, n);
  }
  add_product_row<double>({"gemv double 1024, row-major", speed_at_least(0.65)}, 1, 1024, 1024, weights::transposed);
  add_product_row<double>({"gemv double 1024, column-major", speed_at_least(0.8)}, 1, 1024, 1024);
  add_product_row<float>({"gemm float 16 x 16 x 16", speed_at_least(0.9)}, 16, 16, 16);
  add_product_row<float>({"gemm float 16 x 16 x 16, planned", speed_at_least(0.9)}, 16, 16, 16, weights::row_major, 1,
                         planned_product);
  for (const auto [m, n, k] : {std::array<index_t, 3>{4, 1024, 1024}, {1024, 4, 1024}, {4, 4, 100'000}}) {
    add_product_row<float>({"gemm float " + std::to_string(m) + " x " + std::to_string(n) + " x " + std::to_string(k)},
                           m, n, k);
  }
}

/// The problem's weights, narrowed.
template <class H>
task product_with_16_bits(gemm_problem<float>& p) {
  const auto stored = std::make_shared<buffer<H>>(p.b.size());
  sb::convert(p.b, *stored);
  const auto weight = sb::row_major(stored->data(), p.n, p.k);
  const auto x = sb::row_major(p.a.data(), p.m, p.k);
  const auto y = sb::row_major(p.out.data(), p.m, p.n);
  if (p.form == weights::packed) return [x, y, layer = sb::linear<H>(weight)] { layer(x, y); };
  return [x, y, weight, stored] { sb::linear_forward(x, weight, {}, y); };
}

/// Weights that no cache holds, beside the same layer in float.
void add_16_bit_rows() {
  const auto add = [](const std::string& what, maker<gemm_problem<float>> ours, weights form, index_t rows,
                      target aim) {
    add_product_row<float>({"linear 8192 x 8192, " + what + ", batch " + std::to_string(rows), aim}, rows, 8192, 8192,
                           form, 1, ours, {"samebits, float", our_product<float>});
  };
  add("bfloat16, packed", product_with_16_bits<sb::bfloat16>, weights::packed, 1, speed_at_least(1.7));
  add("bfloat16, packed", product_with_16_bits<sb::bfloat16>, weights::packed, 256, speed_at_least(0.95));
  add("float16, packed", product_with_16_bits<sb::float16>, weights::packed, 1, {});
  add("bfloat16, in place", product_with_16_bits<sb::bfloat16>, weights::transposed, 1, {});
}

/// On 2, 4, 8 and so on threads, and on all the cores.
template <class T>
void add_thread_rows(const std::string& type) {
  const std::string single = "gemm " + type + " 1024";
  const auto cores = static_cast<int>(std::max(std::thread::hardware_concurrency(), 2U));
  for (int threads = 1; threads < cores;) {
    threads = std::min(2 * threads, cores);
    add_product_row<T>({.work = single + ", speed-up on " + std::to_string(threads) + " threads",
                        .aim = speed_at_least(1),
                        .single_threaded = single},
                       1024, 1024, 1024, weights::row_major, threads);
  }
}

void add_build_rows() {
  add_product_row<float>({"gemm float 1024, dispatch without flags", speed_at_least(0.97)}, 1024, 1024, 1024,
                         weights::row_major, 1, our_product<float>, {"samebits, native", native_gemm});
#if defined(EIGEN_WITHOUT_FLAGS)
  add_product_row<float>({"gemm float 1024, headers without flags", speed_at_least(1)}, 1024, 1024, 1024,
                         weights::row_major, 1, gemm_without_flags, {"Eigen without flags", eigen_gemm_without_flags});
#endif
}

}  // namespace

void add_product_rows() {
  add_square_rows<float>("float");
  add_square_rows<double>("double");
  add_shape_rows();
  add_16_bit_rows();
  add_thread_rows<float>("float");
  add_thread_rows<double>("double");
  add_build_rows();
}

}  // namespace bench
