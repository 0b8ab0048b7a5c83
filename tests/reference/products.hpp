// The contract's products in plain loops, on dense row-major data.
#pragma once

#include <cmath>
#include <limits>
#include <vector>

#include "support/data.hpp"

namespace reference {

using test::index_t;

template <class T>
T canonical(T v) {
  return std::isnan(v) ? std::numeric_limits<T>::quiet_NaN() : v;
}

template <class T>
T finish(T v) {
  return v == 0 ? T{0} : canonical(v);
}

template <class T>
T blocked_element(T acc, T alpha, const T* a, const T* b, index_t b_step, index_t depth) {
  for (index_t first = 0; first < depth && alpha != 0; first += 256) {
    T p = 0;
    for (index_t k = first; k < depth && k < first + 256; ++k) p = std::fma(a[k], b[k * b_step], p);
    acc = std::fma(alpha, p, acc);
  }
  return finish(acc);
}

template <class T>
std::vector<T> gemm(index_t m, index_t n, index_t k, T alpha, const std::vector<T>& a, const std::vector<T>& b, T beta,
                    std::vector<T> c) {
  for (index_t i = 0; i < m * n; ++i) {
    T& element = c.data()[i];
    element = blocked_element<T>(beta == 0 ? 0 : beta * element, alpha, a.data() + i / n * k,
                                 k == 0 ? nullptr : b.data() + i % n, n, k);
  }
  return c;
}

/// `bias` may be empty.
template <class T>
std::vector<T> linear(index_t rows, index_t inputs, index_t outputs, const T* x, const std::vector<T>& weight,
                      const std::vector<T>& bias) {
  std::vector<T> y;
  for (index_t i = 0; i < rows; ++i) {
    for (index_t j = 0; j < outputs; ++j)
      y.push_back(blocked_element<T>(bias.empty() ? 0 : bias.data()[j], 1, x + i * inputs, weight.data() + j * inputs,
                                     1, inputs));
  }
  return y;
}

}  // namespace reference
