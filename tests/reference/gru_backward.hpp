// The contract's backward pass of a GRU, one row and one step at a time.
#pragma once

#include <algorithm>

#include "reference/backward.hpp"
#include "reference/gru.hpp"

namespace reference {

/// One pass, for all rows and steps. Past a row's length everything stays 0.
template <class T>
class gru_pass_backward {
 public:
  gru_pass_backward(const test::recurrent_case<T>& c, index_t pass, const std::vector<T>& in)
      : c_(c),
        pass_(pass),
        w_(c.net.passes.data()[pass]),
        size_(c.hidden),
        x_(in.size()),
        h_(zeros(size_)),
        for_new_(h_),
        d_input_(zeros(3 * size_)),
        d_hidden_(d_input_),
        dx(in.size()) {
    for (index_t row = 0; row < c.batch; ++row) {
      std::vector<T> h(c.state.begin() + (pass * c.batch + row) * size_,
                       c.state.begin() + (pass * c.batch + row + 1) * size_);
      for (const index_t k : rows_of(row)) {
        std::copy_n(in.data() + k * w_.input, w_.input, x_.data() + k * w_.input);
        std::copy_n(h.data(), size_, h_.data() + k * size_);
        gru_step<T>(w_, size_, c.net.options.reset, x_.data() + k * w_.input, h.data());
      }
    }
  }

  void run(const std::vector<T>& d_output, std::vector<T>& d_state) {
    for (index_t row = 0; row < c_.batch; ++row) {
      T* const g = d_state.data() + (pass_ * c_.batch + row) * size_;
      auto taken = rows_of(row);
      std::reverse(taken.begin(), taken.end());
      for (const index_t k : taken) {
        for (index_t j = 0; j < size_; ++j)
          g[j] += d_output.data()[k * c_.net.output() + pass_ % c_.net.directions() * size_ + j];
        step_back(k, g);
      }
      std::transform(g, g + size_, g, canonical<T>);
    }
  }

  test::outputs gradients() const {
    const gradient_order order = {c_.steps, c_.batch, c_.group};
    const index_t in = w_.input;
    return {order.totals<T>(3 * size_ * in,
                            [&](index_t k, index_t e) {
                              return std::pair(d_input_.data()[k * 3 * size_ + e / in], x_.data()[k * in + e % in]);
                            }),
            order.totals<T>(3 * size_ * size_,
                            [&](index_t k, index_t e) {
                              return std::pair(d_hidden_.data()[k * 3 * size_ + e / size_],
                                               (e / size_ < 2 * size_ ? h_ : for_new_).data()[k * size_ + e % size_]);
                            }),
            order.column_totals(d_input_, 3 * size_), order.column_totals(d_hidden_, 3 * size_)};
  }

 private:
  std::vector<T> zeros(index_t width) const {
    return std::vector<T>(static_cast<std::size_t>(c_.steps * c_.batch * width));
  }

  /// step * batch + row, in the order of the forward pass.
  std::vector<index_t> rows_of(index_t row) const {
    std::vector<index_t> all;
    all.reserve(static_cast<std::size_t>(c_.steps));
    for (index_t t = 0; t < c_.lengths.data()[row]; ++t) all.push_back(t * c_.batch + row);
    if (c_.way == 1 || pass_ % c_.net.directions() == 1) std::reverse(all.begin(), all.end());
    return all;
  }

  void step_back(index_t k, T* g) {
    const T* const h = h_.data() + k * size_;
    T* const for_new = for_new_.data() + k * size_;
    T* const di = d_input_.data() + k * 3 * size_;
    T* const dh = d_hidden_.data() + k * 3 * size_;
    const std::vector<T> from_input =
        linear(1, w_.input, 3 * size_, x_.data() + k * w_.input, w_.weight_ih, w_.bias_ih);
    const std::vector<T> from_state = linear(1, size_, 3 * size_, h, w_.weight_hh, w_.bias_hh);
    const auto gate = [&](index_t j) { return sigmoid(from_input.data()[j] + from_state.data()[j]); };
    for (index_t j = 0; j < size_; ++j) for_new[j] = c_.before ? gate(j) * h[j] : h[j];
    const std::vector<T> product = linear(1, size_, 3 * size_, for_new, w_.weight_hh, w_.bias_hh);
    for (index_t j = 0, at = 2 * size_; j < size_; ++j, ++at) {
      const T z = gate(size_ + j);
      const T n = tanh(c_.before ? from_input.data()[at] + product.data()[at]
                                 : std::fma(gate(j), product.data()[at], from_input.data()[at]));
      di[at] = tanh_backward(n, g[j] * (1 - z));
      dh[at] = c_.before ? di[at] : di[at] * gate(j);
      dh[size_ + j] = di[size_ + j] = sigmoid_backward(z, g[j] * (h[j] - n));
      g[j] *= z;
    }
    for (index_t j = 0; j < size_; ++j) {
      const T q = blocked_element<T>(0, 1, di + 2 * size_, w_.weight_hh.data() + 2 * size_ * size_ + j, size_, size_);
      dh[j] = di[j] =
          sigmoid_backward(gate(j), c_.before ? q * h[j] : di[2 * size_ + j] * product.data()[2 * size_ + j]);
      if (c_.before) g[j] = std::fma(q, gate(j), g[j]);
    }
    for (index_t j = 0; j < size_; ++j)
      g[j] += blocked_element<T>(0, 1, dh, w_.weight_hh.data() + j, size_, (c_.before ? 2 : 3) * size_);
    for (index_t j = 0; j < w_.input; ++j)
      dx.data()[k * w_.input + j] = blocked_element<T>(0, 1, di, w_.weight_ih.data() + j, w_.input, 3 * size_);
  }

  const test::recurrent_case<T>& c_;
  index_t pass_;
  const typename test::gru_model<T>::pass& w_;
  index_t size_;
  std::vector<T> x_, h_, for_new_, d_input_, d_hidden_;

 public:
  std::vector<T> dx;
};

template <class T>
test::outputs results(const test::recurrent_case<T>& c) {
  const auto output_of = [&](index_t layers, std::vector<T>& state) {
    test::gru_model<T> lower = c.net;
    lower.layers = layers;
    return gru(lower, c.steps, c.lengths, c.x, state = c.state);
  };
  std::vector<T> state;
  std::vector<T> d_state = c.d_state;
  std::vector<T> d_above = c.d_output;
  std::vector<test::outputs> gradients(c.net.passes.size());
  for (index_t layer = c.layers - 1; layer >= 0; --layer) {
    std::vector<T> d_below;
    for (index_t direction = 0; direction < c.net.directions(); ++direction) {
      const index_t pass = layer * c.net.directions() + direction;
      gru_pass_backward<T> own(c, pass, output_of(layer, state));
      own.run(d_above, d_state);
      gradients.data()[pass] = own.gradients();
      d_below = direction == 0 ? own.dx : mapped(d_below, [&](T v, std::size_t j) { return canonical(v + own.dx[j]); });
    }
    d_above = d_below;
  }
  test::outputs all = {test::widened(output_of(c.layers, state)), test::widened(state), test::widened(d_above),
                       test::widened(d_state)};
  for (const test::outputs& each : gradients) all.insert(all.end(), each.begin(), each.end());
  return all;
}

}  // namespace reference
