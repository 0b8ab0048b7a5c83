// tanh(x) = (e^2x - 1) / (e^2x + 1), correctly rounded.
//
// Method: with e^2|x| = scale * (even + odd) / (even - odd) and m = (scale - 1) / 2 * (even + odd), that is
// (m + odd) / (m + even). Near 0 the scale is 1 and m is 0, so nothing cancels.
// Error: 2^-43.8 from the ratio, and 2^-49 from the reduction and the roundings.
#pragma once

#include "samebits/arith/exp_ratio.hpp"
#include "samebits/arith/signs.hpp"
#include "samebits/arith/wide_float.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

struct tanh_function {
  static constexpr double error_bound = 0x1p-43;
  /// From here on the result is 1.
  static constexpr float saturation = 10;

  /// For x >= 0.
  template <class D>
  SAMEBITS_HD static D estimate(D x) {
    const exp_ratio<D> e = two_to_the(x, 2 * exp_ratio_constants::log2_e);
    const D half_step = multiply_add(e.scale, D::broadcast(0.5), D::broadcast(-0.5));
    const D numerator = e.even + e.odd;
    return multiply_add(half_step, numerator, e.odd) / multiply_add(half_step, numerator, e.even);
  }

  /// For finite x > 0.
  template <real T>
  SAMEBITS_HOST_DEVICE static bits_of<T> accurate(T x) {
    const wide_float u = wide_expm1(wide_float(decompose(x)).scaled(1));
    return round_to_bits<T>(quotient(u, u + wide_float::power_of_two(1)));
  }

  template <class V>
  SAMEBITS_HD static V apply(V x) {
    const V clamped = smaller(magnitude(x), V::broadcast(saturation));
    return nan_where(x, correctly_rounded<tanh_function>(clamped) | sign_of(x));
  }
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD
