// Values that are hard on sums.
#pragma once

#include <algorithm>
#include <cmath>

#include "support/random.hpp"

namespace test {

template <class T>
void shuffle(random& rng, std::vector<T>& values) {
  for (auto i = static_cast<index_t>(values.size()) - 1; i > 0; --i)
    std::swap(values.data()[i], values.data()[rng.between(0, i)]);
}

/// Full significands, with exponents from `low` to `high`. Those below the normal range become subnormal.
template <class T>
std::vector<T> spread_values(random& rng, index_t count, int low, int high) {
  std::vector<T> values(static_cast<std::size_t>(count));
  for (T& value : values) {
    const auto significand = static_cast<T>(rng.next() >> (64 - precision<T>) | std::uint64_t{1} << (precision<T> - 1));
    value =
        std::ldexp(rng.one_in(2) ? significand : -significand, static_cast<int>(rng.between(low, high)) - precision<T>);
  }
  return values;
}

/// A random range of exponents anywhere in the type's own, perhaps with cancellation, ties, zeros or special values.
template <class T>
std::vector<T> hard_values(random& rng, index_t count) {
  using limits = std::numeric_limits<T>;
  constexpr int lowest = limits::min_exponent - precision<T>;
  const auto high = static_cast<int>(rng.pick<index_t>(
      {0, 0, 3, limits::max_exponent, limits::min_exponent + 3, rng.between(lowest, limits::max_exponent)}));
  const auto span = static_cast<int>(rng.pick<index_t>({0, 3, rng.between(15, 35), rng.between(0, 160), 3000}));
  std::vector<T> values = spread_values<T>(rng, count, std::max(high - span, lowest), high);
  if (count < 4) return values;
  const auto anywhere = [&]() -> T& { return values.data()[rng.between(0, count - 1)]; };
  switch (rng.between(0, 7)) {
    case 0:  // One sign, so that the partial sums grow as far as they can.
      for (T& value : values) value = std::abs(value);
      break;
    case 1:  // All cancels but a tie, and perhaps the least value, which decides it.
    case 2:
      for (std::size_t i = 3; i < values.size(); i += 2) values[i] = i + 1 < values.size() ? -values[i + 1] : 0;
      values[1] =
          std::copysign((std::nextafter(std::abs(values[0]), limits::max()) - std::abs(values[0])) / 2, values[0]);
      values[2] = rng.pick<T>({0, limits::denorm_min(), -limits::denorm_min()});
      shuffle(rng, values);
      break;
    case 3:
      for (index_t i = 0; i < count; ++i) anywhere() = 0;
      break;
    case 4:
      anywhere() = rng.special<T>();
      anywhere() = rng.special<T>();
      break;
    default: break;
  }
  return values;
}

/// Lines of one kind for the whole operand: usual, small integers, widely spread, all at their largest, or each
/// line as hard as it comes.
template <class T>
std::vector<T> any_lines(random& rng, index_t count, index_t length) {
  const index_t kind = rng.between(0, 5);
  const auto span = static_cast<int>(rng.between(0, 100));
  std::vector<T> all;
  for (index_t i = 0; i < count; ++i) {
    auto line = kind <= 1   ? rng.values<T>(length)
                : kind == 2 ? spread_values<T>(rng, length, -span, 0)
                            : hard_values<T>(rng, length);
    for (T& value : line) {
      if (kind == 1) value = std::round(8 * value);
      if (kind == 3) value = 1 - static_cast<T>(rng.between(1, 9)) * std::numeric_limits<T>::epsilon() / 2;
    }
    if (rng.one_in(20)) line = std::vector<T>(line.size());
    all.insert(all.end(), line.begin(), line.end());
  }
  return all;
}

/// Around the ends of lanes, blocks and subtrees.
inline index_t hard_length(random& rng) {
  return rng.pick<index_t>({rng.between(0, 70), rng.between(0, 1100), 1024 * rng.between(1, 9) + rng.between(-1, 1),
                            rng.between(1024, 7000)});
}

}  // namespace test
