// What some platforms have no instruction for, on the values where an emulation goes wrong. The results join the
// digest, so a platform that has the instruction judges them too.
#pragma once

#include <samebits/convert.hpp>
#include <samebits/gemm.hpp>
#include <string>

#include "support/data.hpp"

namespace test::conformance {

namespace sb = samebits;

/// Of any sign and exponent. Its significand is short, or just beside a power of two, or any.
template <class T>
T odd_value(std::uint64_t seed) {
  constexpr std::uint64_t fraction = (std::uint64_t{1} << (precision<T> - 1)) - 1;
  const std::uint64_t pattern = mix(seed);
  const std::uint64_t choice = mix(pattern);
  const std::uint64_t fractions[] = {pattern, pattern << (precision<T> - 4), choice >> 60, ~(choice >> 60)};
  const std::uint64_t top =
      choice % 8 < 4 ? bits(T{1}) + ((choice >> 8) % 32 << (precision<T> - 1)) : pattern >> (64 - 8 * sizeof(T));
  return from_bits<T>((top & ~fraction) | (fractions[choice % 4] & fraction));
}

/// (1, a) times the columns (c, b) is a fused multiply-add, and `exact` finds the same with integers.
template <class T>
std::string check_fused(const sb::context& ctx, std::vector<std::uint64_t>& found) {
  constexpr index_t count = 256;
  for (std::uint64_t round = 0; round < 60; ++round) {
    const T row[] = {1, odd_value<T>(round)};
    std::vector<T> columns(2 * count);
    std::vector<T> fused(count);
    std::vector<T> exact(count);
    const auto factors = sb::row_major(columns.data(), 2, count);
    for (index_t j = 0; j < count; ++j) factors(1, j) = odd_value<T>(round << 32 | static_cast<std::uint64_t>(j));
    sb::gemm(ctx, sb::row_major(row + 1, 1, 1), factors.slice_rows(1, 1), sb::row_major(exact.data(), 1, count));
    // Addends that cancel the product, that leave it about half of their last place, that it hides, and any.
    for (index_t j = 0; j < count; ++j) {
      const std::uint64_t product = bits(exact.data()[j]);
      const std::uint64_t choice = mix(product + static_cast<std::uint64_t>(j));
      constexpr std::uint64_t binade = std::uint64_t{1} << (precision<T> - 1);
      const std::uint64_t addends[] = {product + choice % 3 - 1, product + precision<T> * binade + choice % 4,
                                       product - choice % 128 * binade, bits(odd_value<T>(choice))};
      factors(0, j) = from_bits<T>(addends[j % 4] ^ choice >> 63 << (8 * sizeof(T) - 1));
    }
    sb::gemm(ctx, sb::row_major(row, 1, 2), factors, sb::row_major(fused.data(), 1, count));
    sb::gemm(ctx, sb::row_major(row, 1, 2), factors, sb::row_major(exact.data(), 1, count), sb::exact);
    if (bits(fused) != bits(exact))
      return "a fused multiply-add of " + std::to_string(sizeof(T)) + " bytes rounds wrongly\n";
    for (const T value : fused) found.push_back(bits(value));
  }
  return "";
}

/// Every float16, and the floats on and beside the ties between them.
inline void convert_float16(const sb::context& ctx, std::vector<std::uint64_t>& found) {
  std::vector<sb::float16> halves(1 << 16);
  for (std::size_t i = 0; i < halves.size(); ++i) halves[i] = from_bits<sb::float16>(i);
  std::vector<float> floats(halves.size());
  sb::convert(ctx, halves, floats);
  for (std::size_t i = 0; i < floats.size(); ++i) {
    found.push_back(bits(floats[i]));
    const std::uint64_t next = i + 1 < floats.size() ? bits(floats[i + 1]) : 0;
    floats[i] = from_bits<float>((bits(floats[i]) + next) / 2 + i % 3 - 1);
  }
  sb::convert(ctx, floats, halves);
  for (const sb::float16 value : halves) found.push_back(bits(value));
}

inline std::string check_emulations(const sb::context& ctx, std::vector<std::uint64_t>& found) {
  convert_float16(ctx, found);
  const std::string of_floats = check_fused<float>(ctx, found);
  return of_floats + check_fused<double>(ctx, found);
}

}  // namespace test::conformance
