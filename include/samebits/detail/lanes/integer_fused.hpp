// A fused multiply-add of doubles in integers, for where the C library's cannot be trusted: MinGW's rounds more than
// once.
#pragma once

#include "samebits/detail/base/rounding.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

/// For finite values, of which `a` and `b` are not 0.
inline double integer_fused(double a, double b, double c) {
  __extension__ using wide = unsigned __int128;
  struct term {
    wide size;
    int exponent;
    bool negative;
  };
  const auto zeros_above = [](wide size) {
    const auto upper = static_cast<std::uint64_t>(size >> 64);
    return upper != 0 ? leading_zeros(upper) : 64 + leading_zeros(static_cast<std::uint64_t>(size));
  };
  // With room above for a carry, and at least 20 zeros below.
  const auto aligned = [&](term t) {
    const int shift = zeros_above(t.size) - 2;
    return term{t.size << shift, t.exponent - shift, t.negative};
  };
  // The lowest bit then stands for all that was cut off.
  const auto shifted_down = [](wide size, int by) -> wide {
    return by >= 128 ? 1 : size >> by | ((size >> by << by) != size ? 1 : 0);
  };
  const scaled_integer x = decompose(a);
  const scaled_integer y = decompose(b);
  const scaled_integer z = decompose(c);
  term sum = aligned({wide{x.significand} * y.significand, x.exponent + y.exponent, is_negative(a) != is_negative(b)});
  if (z.significand != 0) {
    term lesser = aligned({z.significand, z.exponent, is_negative(c)});
    if (lesser.exponent > sum.exponent || (lesser.exponent == sum.exponent && lesser.size > sum.size)) {
      const term product = sum;
      sum = lesser;
      lesser = product;
    }
    const wide part = shifted_down(lesser.size, sum.exponent - lesser.exponent);
    sum.size = sum.negative == lesser.negative ? sum.size + part : sum.size - part;
    if (sum.size == 0) return from_bits<double>(0);
  }
  const int shift = zeros_above(sum.size);
  const auto leading = static_cast<std::uint64_t>(shifted_down(sum.size << shift, 64));
  return from_bits<double>(round_to_bits<double>({leading, sum.exponent - shift + 64}) |
                           (sum.negative ? format<double>::sign : 0));
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD
