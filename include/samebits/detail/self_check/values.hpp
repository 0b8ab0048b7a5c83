// The inputs of the self-check, and digests of its outputs.
#pragma once

#include <vector>

#include "samebits/detail/base/bits.hpp"
#include "samebits/detail/base/index.hpp"
#include "samebits/detail/base/mix.hpp"
#include "samebits/gradient_accumulator.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD::self_checks {

/// `data(seed, count, scale)` of tests/vectors/README.md. Each step is exact, so no flag or mode changes it.
template <class T>
__attribute__((noinline)) std::vector<T> data(std::uint64_t seed, index_t count, int scale = 0) {
  constexpr int p = format<T>::precision;
  std::vector<T> values(static_cast<std::size_t>(count));
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::uint64_t u = mix((seed << 32) + i);
    const index_t integer = static_cast<index_t>(u >> (64 - p)) - (index_t{1} << (p - 1));
    values[i] = static_cast<T>(integer) * power_of_two<T>(1 - p - static_cast<int>(u & 7) + scale);
  }
  return values;
}

template <index_t Count>
struct scattered {
  explicit scattered(index_t bound) {
    for (std::uint64_t i = 0; i < Count; ++i)
      values[i] = static_cast<index_t>(mix(i) % static_cast<std::uint64_t>(bound));
  }
  index_t values[Count];
};

template <class T>
std::vector<T> rounded_sums(const gradient_accumulator<T>& sums) {
  std::vector<T> values(static_cast<std::size_t>(sums.rows() * sums.cols()));
  sums.round_to(values);
  return values;
}

/// As if the parts were one array.
template <class T, class... More>
__attribute__((noinline)) std::uint64_t digest_of(const std::vector<T>& first, const More&... more) {
  std::uint64_t total = 0;
  std::uint64_t index = 0;
  for (const std::vector<T>* part : {&first, &more...}) {
    for (const T value : *part)
      total += digest_term(index++, bit_cast<std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>(value));
  }
  return total;
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD::self_checks
