// A power of two as a ratio, so that sigmoid and tanh share its division with their own.
//
// Method: t = k + r with k an integer and |r| <= 1/2, and 2^r = (even + odd) / (even - odd), where
// odd / even is a rational approximation of tanh(r ln 2 / 2) with a relative error below 2^-43.8.
// tests/generators/exp_ratio.cpp makes the coefficients and measures that error.
#pragma once

#include "samebits/arith/correct_rounding.hpp"
#include "samebits/arith/exp_ratio_constants.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

/// scale * (even + odd) / (even - odd), where scale is a power of two.
template <class D>
struct exp_ratio {
  D scale;
  D even;
  D odd;
};

/// 2^(x * factor), in double lanes, for exponents within +-1000.
template <class D>
SAMEBITS_HD exp_ratio<D> two_to_the(D x, double factor) {
  namespace c = exp_ratio_constants;
  // Adding this rounds to an integer, and leaves k plus the exponent bias in the lowest bits.
  const D shifter = D::broadcast(0x1.8p52 + format<double>::bias);
  const D shifted = multiply_add(x, D::broadcast(factor), shifter);
  const D r = multiply_add(x, D::broadcast(factor), shifter - shifted);
  const D square = r * r;
  return {shift_to_exponent(shifted), multiply_add(square + D::broadcast(c::even_2), square, D::broadcast(c::even_0)),
          r * multiply_add(square, D::broadcast(c::odd_3), D::broadcast(c::odd_1))};
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD
