#include "against/rows.hpp"
#include "inputs.hpp"
#include "ours.hpp"

namespace bench {
namespace {

template <class T, class Method>
void add_sum(const std::string& what, index_t n, bool is_dot = false, index_t skipped = 0) {
  share_row(
      with_type<T>(what) + " " + std::to_string(n),
      [=] { return sum_problem<T>{values<T, 1>() + skipped, is_dot ? values<T, 2>() : nullptr, n}; },
      our_sum<T, Method>);
}

template <class T, class Method>
void add_line_sums(const std::string& method) {
  for (const bool of_rows : {true, false}) {
    for (const index_t cols : {4, 100, 5000, 7'500'000}) {
      share_row(
          with_type<T>((of_rows ? "row_sums " : "col_sums ") + method) + ", rows of " + std::to_string(cols),
          [=] { return line_sums_problem<T>{values<T, 1>(), longest / cols, cols, of_rows}; },
          our_line_sums<T, Method>);
    }
  }
}

template <class T>
void add_rows_of() {
  for (const index_t n : {index_t{1000}, index_t{10'000}, index_t{100'000}, index_t{1'000'000}, longest}) {
    add_sum<T, sb::pairwise_t>("pairwise sum", n);
    add_sum<T, sb::pairwise_t>("pairwise dot", n, true);
  }
  add_sum<T, sb::pairwise_t>("pairwise sum, 16 bytes off a cache line", 30'000, false, in_16_bytes<T>);
  for (const index_t n : {index_t{32768}, longest}) {
    add_sum<T, sb::kahan_t>("kahan sum", n);
    add_sum<T, sb::exact_t>("exact sum", n);
  }
  constexpr index_t n = 1'000'000;
  share_row(
      with_type<T>("exact sum, all exponents"), [] { return sum_problem<T>{wide_values<T>(n), nullptr, n}; },
      our_sum<T, sb::exact_t>);
}

[[maybe_unused]] const bool added = [] {
  add_rows_of<float>();
  add_rows_of<double>();
  add_line_sums<float, sb::pairwise_t>("pairwise");
  add_line_sums<double, sb::kahan_t>("kahan");
  add_line_sums<double, sb::exact_t>("exact");
  return true;
}();

}  // namespace
}  // namespace bench
