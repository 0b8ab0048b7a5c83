// The contract's attention with grouped heads and a window, and its gradients, in plain loops.
#pragma once

#include "reference/products.hpp"
#include "reference/rows.hpp"

namespace reference {

/// The same call without groups or a window. The K and V of `c` have the columns of the key heads alone.
template <class T>
test::attention_case<T> ungrouped(test::attention_case<T> c, index_t key_heads, std::optional<index_t> window) {
  for (const auto& [values, width] : {std::pair(&c.k, c.key_width), std::pair(&c.v, c.value_width)}) {
    std::vector<T> all;
    for (auto head = values->begin(); head != values->end(); head += width) {
      for (index_t copy = 0; copy < c.heads / key_heads; ++copy) all.insert(all.end(), head, head + width);
    }
    *values = all;
  }
  c.bias.resize(static_cast<std::size_t>(c.heads * c.queries * c.keys));
  for (index_t place = 0; window && place < std::ssize(c.bias); ++place) {
    if (place % c.keys <= place / c.keys % c.queries + c.keys - c.queries - *window)
      c.bias.data()[place] = -std::numeric_limits<T>::infinity();
  }
  return c;
}

/// dQ, dK and dV, of a case from `ungrouped`.
template <class T>
std::array<std::vector<T>, 3> attention_backward(const test::attention_case<T>& c, index_t key_heads,
                                                 const std::vector<T>& d_out) {
  constexpr T hidden = -std::numeric_limits<T>::infinity();
  const T scale = 1 / std::sqrt(static_cast<T>(std::max<index_t>(c.key_width, 1)));
  // For each head and query, a row of weights and a row of the scores' gradients.
  std::vector<T> p;
  std::vector<T> ds;
  for (index_t row = 0; row < c.heads * c.queries; ++row) {
    const index_t i = row % c.queries;
    const auto product = [&](const std::vector<T>& left, const std::vector<T>& right, index_t width, index_t j) {
      const index_t h = row / c.queries;
      return blocked_element<T>(0, 1, left.data() + (i * c.heads + h) * width, right.data() + (j * c.heads + h) * width,
                                1, width);
    };
    std::vector<T> weights;
    std::vector<T> d_weights;
    bool sees = false;
    for (index_t j = 0; j < c.keys; ++j) {
      const bool masked = (!c.mask.empty() && c.mask.data()[j] == 0) || (c.causal && j > i + c.keys - c.queries);
      const T bias = masked ? hidden : c.bias.data()[row * c.keys + j];
      sees = sees || bias != hidden;
      weights.push_back(product(c.q, c.k, c.key_width, j) * scale + bias);
      d_weights.push_back(product(d_out, c.v, c.value_width, j));
    }
    weights = sees ? softmax(weights) : std::vector<T>(weights.size());
    const T both = sum(samebits::pairwise, weights, d_weights);
    for (std::size_t j = 0; j < weights.size(); ++j) ds.push_back(weights[j] * (d_weights[j] - both) * scale);
    p.insert(p.end(), weights.begin(), weights.end());
  }

  std::vector<T> dq = c.q;
  for (index_t at = 0; at < std::ssize(dq); ++at) {
    const index_t cols = c.heads * c.key_width;
    const T* const row = ds.data() + (at % cols / c.key_width * c.queries + at / cols) * c.keys;
    dq.data()[at] = c.keys == 0 ? 0 : blocked_element<T>(0, 1, row, c.k.data() + at % cols, cols, c.keys);
  }
  // The columns of `factors` times `rows`, and then the exact sum over each group of heads.
  const auto for_keys = [&](const std::vector<T>& factors, const std::vector<T>& rows, index_t width) {
    const index_t group = c.heads / key_heads;
    std::vector<T> all(static_cast<std::size_t>(c.keys * key_heads * width));
    for (index_t at = 0; c.queries > 0 && at < std::ssize(all); ++at) {
      std::vector<T> members;
      for (index_t h = at / width % key_heads * group; std::ssize(members) < group; ++h) {
        std::vector<T> column(static_cast<std::size_t>(c.queries));
        for (index_t i = 0; i < c.queries; ++i)
          column.data()[i] = factors.data()[(h * c.queries + i) * c.keys + at / width / key_heads];
        members.push_back(
            blocked_element<T>(0, 1, column.data(), rows.data() + h * width + at % width, c.heads * width, c.queries));
      }
      all.data()[at] = exact_sum(members);
    }
    return all;
  };
  return {dq, for_keys(ds, c.q, c.key_width), for_keys(p, d_out, c.value_width)};
}

}  // namespace reference
