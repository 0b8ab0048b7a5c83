#include "comparison.hpp"
#include "inputs.hpp"
#include "ours.hpp"

namespace bench {
namespace {

template <class T, class Method>
void add_sum_row(const row& described, index_t n, bool is_dot = false) {
  compare(
      described,
      [=] {
        return std::make_shared<sum_problem<T>>(sum_problem<T>{values<T, 1>(), is_dot ? values<T, 2>() : nullptr, n});
      },
      our_sum<T, Method>);
}

/// One pass over the same memory, which is as fast as it can be read.
template <class T>
task flat_sum(line_sums_problem<T>& p) {
  return [&p] { p.out[0] = sb::sum(sb::strided(p.a, p.rows * p.cols, 1)); };
}

template <class T, class Method>
void add_line_rows(const std::string& name) {
  for (const bool of_rows : {true, false}) {
    for (const index_t cols : {4, 100, 5000, 7'500'000}) {
      const index_t rows = longest / cols;
      const std::string work = std::string(of_rows ? "row" : "col") + "_sums " + name + " " + std::to_string(rows) +
                               " x " + std::to_string(cols);
      const auto make = [=] {
        return std::make_shared<line_sums_problem<T>>(line_sums_problem<T>{values<T, 1>(), rows, cols, of_rows});
      };
      compare({work, time_at_most(0)}, make, our_line_sums<T, Method>, {"flat sum", flat_sum<T>});
    }
  }
}

template <class T>
void add_rows_of(const std::string& type) {
  const auto title = [&](const char* what, index_t n) { return what + (" " + type + " ") + std::to_string(n); };
  for (const bool is_dot : {false, true}) {
    for (const index_t n : {index_t{1000}, index_t{10'000}, index_t{100'000}, index_t{1'000'000}, longest}) {
      add_sum_row<T, sb::pairwise_t>({title(is_dot ? "pairwise dot" : "pairwise sum", n), time_at_most(1.15),
                                      "pairwise sum and dot", time_at_most(1)},
                                     n, is_dot);
    }
  }
  compare(
      {title("pairwise sum", 30'000) + ", 16 bytes off a cache line", speed_at_least(1)},
      [] { return std::make_shared<sum_problem<T>>(sum_problem<T>{values<T, 1>() + in_16_bytes<T>, nullptr, 30'000}); },
      our_sum<T, sb::pairwise_t>);
  const double out_of_cache = sb::context().target() == sb::isa::avx512 ? 1.1 : 1.5;
  for (const index_t n : {index_t{32768}, longest}) {
    const target aim = time_at_most(n == longest ? out_of_cache : 7);
    add_sum_row<T, sb::kahan_t>({title("kahan sum", n), aim}, n);
    add_sum_row<T, sb::exact_t>({title("exact sum", n), aim}, n);
  }
  constexpr index_t n = 1'000'000;
  compare({title("exact sum", n) + ", all exponents", time_at_most(2.5)},
          [] { return std::make_shared<sum_problem<T>>(sum_problem<T>{wide_values<T>(n), nullptr, n}); },
          our_sum<T, sb::exact_t>, {"plain loop", plain_sum<T>});
}

}  // namespace

void add_sum_rows() {
  add_rows_of<float>("float");
  add_rows_of<double>("double");
  add_line_rows<float, sb::pairwise_t>("pairwise float");
  add_line_rows<double, sb::kahan_t>("kahan double");
  add_line_rows<double, sb::exact_t>("exact double");
}

}  // namespace bench
