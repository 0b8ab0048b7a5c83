// Seeded random choices that are the same with every standard library.
#pragma once

#include <initializer_list>
#include <limits>

#include "support/data.hpp"

namespace test {

class random {
 public:
  explicit random(std::uint64_t seed) : state_(mix(seed)) {}

  std::uint64_t next() { return mix(state_++); }
  /// Both ends included.
  index_t between(index_t low, index_t high) {
    return low + static_cast<index_t>(next() % static_cast<std::uint64_t>(high - low + 1));
  }
  bool one_in(index_t n) { return between(1, n) == 1; }

  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[between(0, static_cast<index_t>(choices.size()) - 1)];
  }

  template <class T>
  T special() {
    using limits = std::numeric_limits<T>;
    const T odd_nan = from_bits<T>(~std::uint64_t{5});
    const T value = pick<T>({0, from_bits<T>(bits(limits::max()) + 1), odd_nan, limits::signaling_NaN(), limits::max(),
                             limits::min(), limits::denorm_min(), limits::min() / 3, 1});
    return one_in(2) ? value : -value;
  }

  /// Values below 2^scale, and about `specials` zeros, infinities, NaNs and extremes.
  template <class T>
  std::vector<T> values(index_t count, int scale = 0, int specials = 0) {
    std::vector<T> result = data<T>(next() >> 32, count, scale);
    for (int i = 0; i < specials && count > 0; ++i)
      result[static_cast<std::size_t>(between(0, count - 1))] = special<T>();
    return result;
  }

 private:
  std::uint64_t state_;
};

}  // namespace test
