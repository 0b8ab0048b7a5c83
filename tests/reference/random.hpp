// The contract's random numbers, one at a time.
#pragma once

#include <array>
#include <string>

#include "conformance/training_cases.hpp"
#include "reference/functions.hpp"
#include "reference/products.hpp"

namespace reference {

inline std::array<std::uint64_t, 2> philox(std::uint64_t low, std::uint64_t high, std::uint64_t key) {
  const auto half = [](std::uint64_t x, int i) { return static_cast<std::uint32_t>(x >> (32 * i)); };
  std::array<std::uint32_t, 4> c = {half(low, 0), half(low, 1), half(high, 0), half(high, 1)};
  for (std::uint32_t round = 0; round < 10; ++round) {
    const std::uint64_t p = std::uint64_t{0xD2511F53} * c[0];
    const std::uint64_t q = std::uint64_t{0xCD9E8D57} * c[2];
    c = {half(q, 1) ^ c[1] ^ (half(key, 0) + round * 0x9E3779B9), half(q, 0),
         half(p, 1) ^ c[3] ^ (half(key, 1) + round * 0xBB67AE85), half(p, 0)};
  }
  return {c[0] | std::uint64_t{c[1]} << 32, c[2] | std::uint64_t{c[3]} << 32};
}

struct stream {
  stream(std::uint64_t seed, const std::string& purpose, std::uint64_t epoch)
      : key(philox(test::digest_of({{purpose.begin(), purpose.end()}}), epoch, seed)[0]) {}

  std::uint64_t bits(index_t sample, index_t element, std::uint64_t attempt = 0) const {
    return philox(static_cast<std::uint64_t>(element / 2) + (attempt << 56), static_cast<std::uint64_t>(sample),
                  key)[element % 2 == 0 ? 0 : 1];
  }

  double fraction(index_t sample, index_t element, std::uint64_t attempt = 0) const {
    return static_cast<double>(bits(sample, element, attempt) % (std::uint64_t{1} << 52)) * 0x1p-52;
  }

  template <class T>
  T uniform(index_t sample, index_t element, T low, T high) const {
    const double u = fraction(sample, element);
    const T y = std::fma(high - low, static_cast<T>(sizeof(T) == 4 ? std::floor(u * 0x1p24) * 0x1p-24 : u), low);
    return y < high ? y : low;
  }

  template <class T>
  T normal(index_t sample, index_t element, T mean, T deviation) const {
    for (std::uint64_t attempt = 0;; ++attempt) {
      const double a = 2 * fraction(sample, element & ~1, attempt) - 1;
      const double b = 2 * fraction(sample, element | 1, attempt) - 1;
      const double s = std::fma(a, a, b * b);
      if (s > 0 && s < 1)
        return std::fma(deviation, static_cast<T>((element % 2 == 0 ? a : b) * std::sqrt(-2 * log(s) / s)), mean);
    }
  }

  template <class T>
  T dropout(index_t sample, index_t element, T x, double p) const {
    return fraction(sample, element) < p ? 0 : canonical(x * static_cast<T>(1 / (1 - p)));
  }

  index_t integer(index_t sample, index_t element, index_t bound) const {
    const auto n = static_cast<std::uint64_t>(bound);
    std::uint64_t attempt = 0;
    while (bits(sample, element, attempt) < (UINT64_MAX % n + 1) % n) ++attempt;
    return static_cast<index_t>(bits(sample, element, attempt) % n);
  }

  index_t shuffled(index_t place, index_t size) const {
    const auto n = static_cast<std::uint64_t>(size);
    auto x = static_cast<std::uint64_t>(place);
    for (index_t round = 0; round < 96; ++round) {
      const std::uint64_t partner = (bits(0, 2 * round) % n + n - x) % n;
      if (test::mix(bits(0, 2 * round + 1) ^ std::max(x, partner)) >> 63 == 1) x = partner;
    }
    return static_cast<index_t>(x);
  }

  std::uint64_t key;
};

template <class T>
test::outputs results(const test::random_case<T>& c) {
  const stream s(c.seed, c.purpose, c.epoch);
  test::outputs all;
  const auto add = [&](index_t steps, auto draw) {
    std::vector<decltype(draw(0, 0, 0))> values;
    values.reserve(c.x.size());
    for (index_t at = 0; at < steps * c.batch * c.width; ++at)
      values.push_back(draw(at / c.width % c.batch, at / c.width / c.batch * c.width + at % c.width, at));
    all.push_back(test::widened(values));
  };
  const index_t* const id = c.ids.data();
  add(c.steps, [&](index_t i, index_t e, index_t) { return s.uniform<T>(id[i], c.first_element + e, -1, 2); });
  add(c.steps, [&](index_t i, index_t e, index_t) { return s.normal<T>(id[i], c.first_element + e, 1, 3); });
  add(c.steps,
      [&](index_t i, index_t e, index_t at) { return s.dropout(id[i], c.first_element + e, c.x.data()[at], 0.3); });
  for (const index_t bound : c.bounds)
    add(c.steps, [&](index_t i, index_t e, index_t) { return s.integer(id[i], c.first_element + e, bound); });
  const index_t both = c.width + c.batch;
  for (const auto& [numerator, fan] : {std::pair{1, c.width}, {6, both}, {2, both}, {6, c.width}, {2, c.width}}) {
    const auto scale = static_cast<T>(1.5 * std::sqrt(numerator / static_cast<double>(fan)));
    add(1, [&, normal = numerator == 2](index_t i, index_t e, index_t) {
      return normal ? s.normal<T>(i, e, 0, scale) : s.uniform(i, e, -scale, scale);
    });
  }
  add(1, [&](index_t, index_t, index_t at) { return s.shuffled(at, c.batch * c.width + c.first_element); });
  return all;
}

}  // namespace reference
