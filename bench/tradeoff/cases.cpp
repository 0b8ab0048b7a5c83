#include "tradeoff/cases.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <limits>
#include <numeric>
#include <samebits/accumulators.hpp>

#include "ours.hpp"

namespace tradeoff {
namespace {

using namespace bench;

template <class T>
const char* const type_name = sizeof(T) == 4 ? "float" : "double";

template <class T>
double ulps_between(T found, T right) {
  using limits = std::numeric_limits<T>;
  if (found == right || (std::isnan(found) && std::isnan(right))) return 0;
  if (!std::isfinite(found) || !std::isfinite(right)) return INFINITY;
  const int exponent = std::max(right == 0 ? INT32_MIN : std::ilogb(right), limits::min_exponent - 1);
  return static_cast<double>(
      std::ldexp(std::abs(static_cast<long double>(found) - right), limits::digits - 1 - exponent));
}

template <class Problem>
using method_list = std::vector<std::pair<std::string, maker<Problem>>>;

/// `ours` ends with `exact`, which gives the correctly rounded results. `magnitudes` has the terms' magnitudes.
template <class Problem>
experiment measure(experiment e, const std::shared_ptr<Problem>& problem, Problem magnitudes, maker<Problem> plain,
                   const method_list<Problem>& ours) {
  ours.back().second (*problem)();
  ours.back().second(magnitudes)();
  const auto right = problem->out;
  std::vector<double> conditions;
  for (std::size_t i = 0; i < right.size(); ++i) {
    const double ratio = static_cast<double>(magnitudes.out[i]) / std::abs(right[i]);
    conditions.push_back(std::isnan(ratio) ? 1 : ratio);
  }
  std::sort(conditions.begin(), conditions.end());
  e.condition = conditions[conditions.size() / 2];

  const auto add = [&](const std::string& method, maker<Problem> make, bool reproducible) {
    make (*problem)();
    double worst = 0;
    for (std::size_t i = 0; i < right.size(); ++i) worst = std::max(worst, ulps_between(problem->out[i], right[i]));
    e.methods.push_back({method, reproducible, worst});
    add_case(case_name(e, e.methods.back()), [problem, make] { return make(*problem); });
  };
  add("naive loop", plain, false);
  for (const library& peer : peers()) add(peer.name, peer.maker_for<Problem>(), false);
  for (const auto& [method, make] : ours) add(method, make, true);
  return e;
}

template <class T>
buffer<T> magnitudes_of(buffer<T> values) {
  for (T& value : values) value = std::abs(value);
  return values;
}

/// `y` is empty for a sum.
template <class T>
experiment measure_sum(buffer<T> x, buffer<T> y) {
  struct owning {
    buffer<T> x, y;
    sum_problem<T> problem = {x.data(), y.empty() ? nullptr : y.data(), std::ssize(x)};
  };
  const owning magnitudes{magnitudes_of(x), magnitudes_of(y)};
  const std::shared_ptr<owning> data(new owning{std::move(x), std::move(y)});
  method_list<sum_problem<T>> ours = {
      {"pairwise", our_sum<T, sb::pairwise_t>}, {"kahan", our_sum<T, sb::kahan_t>}, {"exact", our_sum<T, sb::exact_t>}};
  if (!data->y.empty()) ours.insert(ours.begin() + 1, {"blocked", our_sum<T, sb::blocked_t>});
  return measure<sum_problem<T>>({data->y.empty() ? "sum" : "dot", type_name<T>, std::to_string(data->x.size()), 0, {}},
                                 {data, &data->problem}, magnitudes.problem, plain_sum<T>, ours);
}

template <class T>
experiment measure_gemm(const gemm_problem<T>& p) {
  const std::string size = std::to_string(p.m) + "x" + std::to_string(p.n) + "x" + std::to_string(p.k);
  return measure<gemm_problem<T>>({"gemm", type_name<T>, size, 0, {}}, std::make_shared<gemm_problem<T>>(p),
                                  {.m = p.m, .n = p.n, .k = p.k, .a = magnitudes_of(p.a), .b = magnitudes_of(p.b)},
                                  plain_gemm<T>, {{"blocked", our_gemm<T>}, {"exact", our_gemm<T, sb::exact_t>}});
}

/// Normal values, a few of which are then set so that the sum is the magnitudes' over `condition`.
template <class T>
experiment conditioned_sum(index_t n, double condition, bool is_dot) {
  buffer<T> x = normal<T>(1, n);
  buffer<T> y = is_dot ? normal<T>(2, n) : buffer<T>(x.size(), 1);
  if (condition == 1) return measure_sum(magnitudes_of(x), is_dot ? magnitudes_of(y) : buffer<T>());
  constexpr std::size_t adjusted = 4;
  const auto place = [&](std::size_t i) { return (2 * i + 1) * x.size() / (2 * adjusted); };
  for (std::size_t i = 0; i < adjusted; ++i) x[place(i)] = 0;
  sb::exact_accumulator<T> excess;
  excess.add_product(x, y);
  excess.add(static_cast<T>(-sb::dot(magnitudes_of(x), magnitudes_of(y)) / condition));
  for (std::size_t i = 0; i < adjusted; ++i) {
    x[place(i)] = -excess.value();
    y[place(i)] = 1;
    excess.add(x[place(i)]);
  }
  return measure_sum(std::move(x), is_dot ? std::move(y) : buffer<T>());
}

/// Terms cancel in pairs at random places, but for one pair that is small enough to give about that condition.
template <class T>
experiment conditioned_gemm(index_t n, double condition) {
  gemm_problem<T> p = {n, n, n};
  if (condition == 1)
    return measure_gemm<T>({.m = n, .n = n, .k = n, .a = magnitudes_of(p.a), .b = magnitudes_of(p.b)});
  std::vector<index_t> order(static_cast<std::size_t>(n));
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), std::mt19937(1));
  const auto a = sb::row_major(p.a.data(), n, n);
  const auto b = sb::row_major(p.b.data(), n, n);
  for (index_t i = 0; i < n; ++i) {
    for (std::size_t k = 2; k < order.size(); k += 2) {
      a(i, order[k]) = -a(i, order[k + 1]);
      b(order[k], i) = b(order[k + 1], i);
    }
    for (std::size_t k = 0; k < 2; ++k) {
      a(i, order[k]) = static_cast<T>(0.32 * static_cast<double>(n) / condition * (1 + a(i, order[k]) / 16));
      b(order[k], i) = 1 + b(order[k], i) / 16;
    }
  }
  return measure_gemm(p);
}

template <class T>
void add_generated(std::vector<experiment>& all, const std::string& operation) {
  std::fprintf(stderr, "measuring errors: %s, %s\n", operation.c_str(), type_name<T>);
  const auto conditions = sizeof(T) == 4 ? std::vector{1.0, 1e3, 1e6, 1e10} : std::vector{1.0, 1e6, 1e14, 1e22};
  for (const index_t n :
       operation == "gemm" ? std::vector<index_t>{64, 256} : std::vector<index_t>{1000, 100'000, 10'000'000}) {
    for (const double condition : conditions) {
      // The largest size is there to show the time out of cache, and all its data is kept at once.
      if (n == 10'000'000 && condition != conditions[1]) continue;
      all.push_back(operation == "gemm" ? conditioned_gemm<T>(n, condition)
                                        : conditioned_sum<T>(n, condition, operation == "dot"));
    }
  }
}

template <class T>
void add_given(std::vector<experiment>& all, const std::string& operation, const std::vector<double>& values) {
  buffer<T> x(values.begin(), values.end());
  if (operation != "gemm") return all.push_back(measure_sum(x, operation == "dot" ? x : buffer<T>()));
  const index_t rows = std::clamp<index_t>(std::lround(std::sqrt(values.size())), 1, 64);
  const index_t depth = (std::ssize(x) + rows - 1) / rows;
  // Zeros fill the last row up.
  x.resize(static_cast<std::size_t>(rows * depth));
  gemm_problem<T> p = {.m = rows, .n = rows, .k = depth, .a = x, .b = x};
  for (index_t i = 0; i < rows * depth; ++i) p.b.data()[i % depth * rows + i / depth] = x.data()[i];
  all.push_back(measure_gemm(p));
}

}  // namespace

std::string case_name(const experiment& e, const measurement& m) {
  return e.operation + " " + e.type + " " + e.size + " condition " + short_number(e.condition) + "/" + m.method;
}

std::vector<experiment> generated_experiments(const std::string& type) {
  std::vector<experiment> all;
  for (const char* operation : {"sum", "dot", "gemm"}) {
    if (type != "double") add_generated<float>(all, operation);
    if (type != "float") add_generated<double>(all, operation);
  }
  return all;
}

std::vector<experiment> experiments_on(const std::vector<double>& values, const std::string& type) {
  std::vector<experiment> all;
  for (const char* operation : {"sum", "dot", "gemm"}) {
    if (type != "double") add_given<float>(all, operation, values);
    if (type != "float") add_given<double>(all, operation, values);
  }
  return all;
}

void record_times(std::vector<experiment>& experiments, const std::map<std::string, timing>& times) {
  for (experiment& e : experiments) {
    for (measurement& m : e.methods) {
      if (const auto found = times.find(case_name(e, m)); found != times.end()) m.seconds = found->second.median;
    }
  }
}

}  // namespace tradeoff
