// The contract's rotary embeddings in plain loops.
#pragma once

#include <samebits/rotary.hpp>

#include "reference/functions.hpp"
#include "reference/sums.hpp"

namespace reference {

template <class T>
std::vector<T> rotary_frequencies(T base, index_t pairs) {
  std::vector<T> all(static_cast<std::size_t>(pairs));
  for (index_t i = 0; i < pairs; ++i)
    all.data()[i] = 1 / quickly(function_of_two::pow, base, static_cast<T>(2 * i) / static_cast<T>(2 * pairs));
  return all;
}

/// `values` has a row of heads for each position.
template <class T>
std::vector<T> rotary(std::vector<T> values, const std::vector<index_t>& positions, const std::vector<T>& frequencies,
                      const samebits::rotary_options& options, bool backward) {
  const bool adjacent = options.pairing == samebits::pairing::adjacent;
  const index_t heads = options.heads;
  const index_t pairs = std::ssize(frequencies);
  for (index_t head = 0; head < std::ssize(positions) * heads; ++head) {
    T* const own = values.data() + head * (std::ssize(values) / (std::ssize(positions) * heads));
    const index_t position = positions.data()[head / heads];
    for (index_t i = 0; i < pairs; ++i) {
      const T angle = static_cast<T>(position) * frequencies.data()[i];
      const T c = quickly(function::cos, angle);
      const T s = backward ? -quickly(function::sin, angle) : quickly(function::sin, angle);
      T& a = own[adjacent ? 2 * i : i];
      T& b = own[adjacent ? 2 * i + 1 : i + pairs];
      std::tie(a, b) = std::pair(canonical(a * c - b * s), canonical(b * c + a * s));
    }
  }
  return values;
}

}  // namespace reference
