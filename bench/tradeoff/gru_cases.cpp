// A GRU in float and in double, from the same float weights and inputs, against plain loops in long double.
#include <cmath>
#include <cstdio>
#include <samebits/gru.hpp>

#include "library.hpp"
#include "tradeoff/cases.hpp"

namespace tradeoff {
namespace {

using namespace bench;
namespace sb = samebits;

constexpr index_t gru_width = 32;

std::vector<long double> affine(const buffer<float>& weight, const buffer<float>& bias,
                                const std::vector<long double>& x) {
  std::vector<long double> y(bias.begin(), bias.end());
  for (std::size_t i = 0; i < weight.size(); ++i) y[i / x.size()] += weight[i] * x[i % x.size()];
  return y;
}

std::vector<long double> precise_outputs(const gru_problem& p) {
  std::vector<long double> h(gru_width);
  std::vector<long double> all;
  for (auto x = p.x.begin(); x != p.x.end(); x += gru_width) {
    const auto gi = affine(p.weight_ih, p.bias_ih, {x, x + gru_width});
    const auto gh = affine(p.weight_hh, p.bias_hh, h);
    for (std::size_t j = 0; j < h.size(); ++j) {
      const auto gate = [&](std::size_t at) { return 1 / (1 + std::exp(-gi[at] - gh[at])); };
      const long double n = std::tanh(gi[2 * h.size() + j] + gate(j) * gh[2 * h.size() + j]);
      h[j] = n + gate(h.size() + j) * (h[j] - n);
    }
    all.insert(all.end(), h.begin(), h.end());
  }
  return all;
}

template <class T>
void add_method(experiment& e, const char* name, const gru_problem& p, const std::vector<long double>& right) {
  const auto converted = [](const buffer<float>& values) { return buffer<T>(values.begin(), values.end()); };
  const buffer<T> weight_ih = converted(p.weight_ih);
  const buffer<T> weight_hh = converted(p.weight_hh);
  const sb::gru<T> net({sb::row_major(weight_ih.data(), 3 * gru_width, gru_width),
                        sb::row_major(weight_hh.data(), 3 * gru_width, gru_width), converted(p.bias_ih),
                        converted(p.bias_hh)});
  const auto out = std::make_shared<buffer<T>>(converted(p.out));
  const task work = [net, out, x = converted(p.x), steps = p.steps] {
    T h[gru_width] = {};
    net(sb::time_major(x.data(), steps, 1, gru_width), sb::time_major(h, 1, 1, gru_width),
        sb::time_major(out->data(), steps, 1, gru_width));
  };
  work();
  long double worst = 0;
  for (std::size_t i = 0; i < right.size(); ++i) worst = std::max(worst, std::abs((*out)[i] - right[i]));
  // States lie between -1 and 1, so one unit serves both types: the last place of a float just below 1.
  e.methods.push_back({name, true, static_cast<double>(worst * 0x1p24L)});
  add_case(case_name(e, e.methods.back()), [work] { return task(work); });
}

}  // namespace

std::vector<experiment> gru_experiments() {
  std::fprintf(stderr, "measuring errors: gru\n");
  std::vector<experiment> all;
  for (const index_t steps : {1, 10, 100, 1000, 10000}) {
    const gru_problem p = {gru_width,
                           gru_width,
                           steps,
                           1,
                           normal<float>(1, 3 * gru_width * gru_width, 0.2),
                           normal<float>(2, 3 * gru_width * gru_width, 0.2)};
    const auto right = precise_outputs(p);
    experiment& e = all.emplace_back(experiment{"gru by steps", "32 wide", std::to_string(steps), NAN, {}});
    add_method<float>(e, "float", p, right);
    add_method<double>(e, "double", p, right);
  }
  return all;
}

}  // namespace tradeoff
