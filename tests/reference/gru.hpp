// The contract's GRU, one row and one step at a time, on dense time-major data.
#pragma once

#include <algorithm>

#include "reference/functions.hpp"
#include "reference/products.hpp"
#include "support/gru_model.hpp"

namespace reference {

template <class T>
void gru_step(const typename test::gru_model<T>::pass& w, index_t hidden, samebits::reset form, const T* x, T* h) {
  const auto size = static_cast<std::size_t>(hidden);
  const std::vector<T> gi = linear(1, w.input, 3 * hidden, x, w.weight_ih, w.bias_ih);
  const std::vector<T> gh = linear(1, hidden, 3 * hidden, h, w.weight_hh, w.bias_hh);
  std::vector<T> r(size);
  std::vector<T> reset_h(size);
  for (std::size_t j = 0; j < size; ++j) {
    r[j] = sigmoid(gi[j] + gh[j]);
    reset_h[j] = r[j] * h[j];
  }
  const std::vector<T> before = linear(1, hidden, 3 * hidden, reset_h.data(), w.weight_hh, w.bias_hh);
  for (std::size_t j = 0; j < size; ++j) {
    const T z = sigmoid(gi[size + j] + gh[size + j]);
    const std::size_t at = 2 * size + j;
    const T n = tanh(form == samebits::reset::after ? std::fma(r[j], gh[at], gi[at]) : gi[at] + before[at]);
    h[j] = canonical(std::fma(z, h[j] - n, n));
  }
}

/// Returns the outputs, and advances `state`.
template <class T>
std::vector<T> gru(const test::gru_model<T>& net, index_t steps, const std::vector<index_t>& lengths, std::vector<T> in,
                   std::vector<T>& state) {
  const auto batch = static_cast<index_t>(lengths.size());
  for (T& value : state) value = canonical(value);
  for (index_t layer = 0; layer < net.layers; ++layer) {
    std::vector<T> out(static_cast<std::size_t>(steps * batch * net.output()), 0);
    for (index_t direction = 0; direction < net.directions(); ++direction) {
      const index_t pass = layer * net.directions() + direction;
      const auto& weights = net.passes.data()[pass];
      for (index_t row = 0; row < batch; ++row) {
        T* const h = state.data() + (pass * batch + row) * net.hidden;
        const index_t length = lengths.data()[row];
        for (index_t i = 0; i < length; ++i) {
          const index_t t = direction == 1 || net.options.reverse ? length - 1 - i : i;
          gru_step<T>(weights, net.hidden, net.options.reset, in.data() + (t * batch + row) * weights.input, h);
          std::copy_n(h, net.hidden, out.data() + (t * batch + row) * net.output() + direction * net.hidden);
        }
      }
    }
    in = out;
  }
  return in;
}

}  // namespace reference
