// The contract's optimisers and clipping, in plain loops.
#pragma once

#include "conformance/training_cases.hpp"
#include "reference/rows.hpp"

namespace reference {

inline double power(double base, index_t exponent) {
  double result = 1;
  for (int bit = 0; bit < 63; ++bit) {
    if ((exponent >> bit & 1) == 1) result *= base;
    base *= base;
  }
  return result;
}

/// Two steps each of SGD, with momentum, with Nesterov's; of Adam and AdamW; and then clipping.
template <class T>
test::outputs results(const test::update_case<T>& c) {
  const auto as = [](double setting) { return static_cast<T>(setting); };
  test::outputs all;
  for (int kind = 0; kind < 5; ++kind) {
    std::vector<T> w = c.weights;
    std::vector<T> m(w.size());
    std::vector<T> v(w.size());
    for (index_t turn = 0; turn < 2; ++turn) {
      for (std::size_t i = 0; i < w.size(); ++i) {
        T g = c.gradients[turn][i];
        if (kind == 2 || kind == 3) g = std::fma(as(0.1), w[i], g);
        if (kind == 1 || kind == 2) m[i] = canonical(std::fma(as(0.9), m[i], g));
        if (kind < 3) {
          w[i] = canonical(std::fma(-as(0.01), kind == 0 ? g : kind == 1 ? m[i] : std::fma(as(0.9), m[i], g), w[i]));
          continue;
        }
        m[i] = canonical(std::fma(as(1 - 0.9), g - m[i], m[i]));
        v[i] = canonical(std::fma(as(1 - 0.999) * g, g, as(0.999) * v[i]));
        const T divisor = std::sqrt(v[i]) / as(std::sqrt(1 - power(0.999, c.step + turn))) + as(1e-8);
        w[i] = canonical(std::fma(-as(0.01 / (1 - power(0.9, c.step + turn))), m[i] / divisor,
                                  kind == 4 ? as(1 - 0.01 * 0.1) * w[i] : w[i]));
      }
    }
    for (const auto* each : {&w, &m, &v}) all.push_back(test::widened(*each));
  }
  const T norm = norm2<samebits::exact_t, T>(
      samebits::exact, {norm2(samebits::exact, c.gradients[0]), norm2(samebits::exact, c.gradients[1])});
  const T factor = as(0.7) / (norm + as(1e-6));
  all.push_back(test::widened<T>({norm}));
  for (const auto& g : c.gradients)
    all.push_back(
        test::widened(factor >= 1 ? g : mapped(g, [&](T x, std::size_t /*i*/) { return canonical(x * factor); })));
  return all;
}

}  // namespace reference
