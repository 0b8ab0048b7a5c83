// The reference's number type, and rounding from it.
#pragma once

#include <boost/multiprecision/cpp_bin_float.hpp>
#include <cmath>
#include <limits>

namespace reference {

template <unsigned Bits>
using binary_float =
    boost::multiprecision::number<boost::multiprecision::cpp_bin_float<Bits, boost::multiprecision::digit_base_2>,
                                  boost::multiprecision::et_off>;

/// To nearest, ties to even, with subnormals and overflow. Spelled out, so as not to rest on Boost's conversion.
template <class T, class Big>
T rounded(const Big& value) {
  using limits = std::numeric_limits<T>;
  if (value == 0) return 0;
  int exponent = 0;
  frexp(value, &exponent);
  const int unit = std::max(exponent, limits::min_exponent) - limits::digits;
  const Big units = ldexp(abs(value), -unit);
  const Big whole = floor(units);
  auto count = whole.template convert_to<long long>();
  if (units - whole > 0.5 || (units - whole == 0.5 && count % 2 == 1)) ++count;
  const T result = std::ldexp(static_cast<T>(count), unit);
  return value < 0 ? -result : result;
}

}  // namespace reference
