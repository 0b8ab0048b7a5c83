// The values that problems are filled with, beyond normally distributed ones.
#pragma once

#include <cmath>
#include <limits>

#include "problems.hpp"

namespace bench {

inline constexpr index_t longest = 30'000'000;

template <class T>
inline constexpr index_t in_16_bytes = 16 / sizeof(T);

/// Normally distributed. Every size takes the start of the same arrays.
template <class T, int Seed>
const T* values() {
  static const buffer<T> all = normal<T>(Seed, longest);
  return all.data();
}

/// Exponents spread evenly over the whole range of normal numbers, but low enough that no partial sum overflows.
template <class T>
const T* wide_values(index_t count) {
  using limits = std::numeric_limits<T>;
  static const buffer<T> all = [count] {
    std::mt19937_64 engine(4);
    buffer<T> made = zeros<T>(count);
    for (T& value : made) {
      const T significand = std::uniform_real_distribution<T>(1, 2)(engine);
      value = std::ldexp(engine() % 2 == 0 ? significand : -significand,
                         std::uniform_int_distribution(limits::min_exponent, limits::max_exponent - 12)(engine));
    }
    return made;
  }();
  return all.data();
}

/// The second half of k cancels the first.
template <class T>
void cancel(gemm_problem<T>& p) {
  for (index_t k = 0; k < p.k / 2; ++k) {
    for (index_t i = 0; i < p.m; ++i) p.a.data()[i * p.k + p.k - 1 - k] = -p.a.data()[i * p.k + k];
    std::copy_n(p.b.begin() + k * p.n, p.n, p.b.begin() + (p.k - 1 - k) * p.n);
  }
}

/// Over 55 binades, as a GRU's gradients are.
inline void spread(gemm_problem<float>& p) {
  std::mt19937 engine(3);
  for (float& value : p.a) value = std::ldexp(value, -static_cast<int>(engine() % 55));
}

/// Enough that the rare slow paths take their share.
inline constexpr index_t function_length = 32768;

template <class T>
buffer<T> usual_arguments(function f) {
  buffer<T> x = normal<T>(1, function_length, 2);
  if (f == function::log || f == function::log2 || f == function::log1p || f == function::pow)
    for (T& value : x) value = std::exp(value);
  return x;
}

/// Two values in turn.
template <class T>
buffer<T> alternating(T first, T second) {
  buffer<T> x = zeros<T>(function_length);
  for (std::size_t i = 0; i < x.size(); ++i) x[i] = i % 2 == 0 ? first : second;
  return x;
}

}  // namespace bench
