// sigmoid(x) = 1 / (1 + e^-x), correctly rounded.
//
// Method: with e^-x = scale * (even + odd) / (even - odd), one division gives the result.
// Error: 2^-45.3 from the ratio, 2^-46.3 from the reduction of |x| <= 104, and a few roundings of 2^-53.
#pragma once

#include "samebits/arith/exp_ratio.hpp"
#include "samebits/arith/signs.hpp"
#include "samebits/arith/wide_float.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

struct sigmoid_function {
  static constexpr double error_bound = 0x1p-43;
  /// From here on the result is 0 or 1.
  static constexpr float saturation = 104;

  template <class D>
  SAMEBITS_HD static D estimate(D x) {
    const exp_ratio<D> e = two_to_the(x, -exp_ratio_constants::log2_e);
    const D denominator = e.even - e.odd;
    return denominator / multiply_add(e.scale, e.even + e.odd, denominator);
  }

  /// For finite x other than 0.
  template <real T>
  SAMEBITS_HOST_DEVICE static bits_of<T> accurate(T x) {
    const wide_float one = wide_float::power_of_two(0);
    const wide_float power = wide_expm1(wide_float(decompose(x))) + one;
    return round_to_bits<T>(quotient(is_negative(x) ? one : power, power + one));
  }

  template <class V>
  SAMEBITS_HD static V apply(V x) {
    const V clamped = larger(smaller(x, V::broadcast(saturation)), V::broadcast(-saturation));
    return nan_where(x, correctly_rounded<sigmoid_function>(clamped));
  }
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD
