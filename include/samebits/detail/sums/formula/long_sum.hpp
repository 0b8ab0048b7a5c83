// Exact sums: adding terms to a long fixed-point number, and rounding it once. Integers only, so no flag or
// floating-point mode reaches it.
#pragma once

#include "samebits/detail/base/index.hpp"
#include "samebits/detail/base/rounding.hpp"
#include "samebits/detail/sums/formula/long_sum_storage.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

/// Each `add_integer` moves a limb by less than 2^32. Call `carry` after at most this many.
inline constexpr index_t additions_between_carries = index_t{1} << 30;
/// The most `add_integer` calls that one term takes, on any path.
inline constexpr index_t additions_per_term = 4;

inline constexpr std::uint64_t digit_mask = 0xffffffff;

/// Adds +-number. Any bits below the sum's least exponent must be 0.
template <class Sum>
SAMEBITS_HD void add_integer(Sum& sum, scaled_integer number, bool negative) {
  int position = number.exponent - sum.least_exponent;
  if (position < 0) {
    number.significand = position > -64 ? number.significand >> -position : 0;
    position = 0;
  }
  const int shift = position & 31;
  const std::uint64_t upper = number.significand >> (32 - shift);
  const std::int64_t flip = negative ? -1 : 0;
  auto* const limb = sum.limb + (position >> 5);
  limb[0] += (static_cast<std::int64_t>(number.significand << shift & digit_mask) ^ flip) - flip;
  limb[1] += (static_cast<std::int64_t>(upper & digit_mask) ^ flip) - flip;
  limb[2] += (static_cast<std::int64_t>(upper >> 32) ^ flip) - flip;
}

template <class Sum>
SAMEBITS_HD void add_special(Sum& sum, bool nan, bool negative) {
  sum.limb[nan ? sum.nans : negative ? sum.negative_infinities : sum.positive_infinities] |= 1;
}

/// `x` may be a double that holds part of a float sum.
template <class Sum, real X>
SAMEBITS_HD void add_term(Sum& sum, X x) {
  if (!is_finite_value(x)) return add_special(sum, is_nan_value(x), is_negative(x));
  add_integer(sum, decompose(x), is_negative(x));
}

/// Adds +-(digit * number), for a digit below 2^32.
template <class T, int F, class Limb>
SAMEBITS_HD void add_multiple(long_sum<T, F, Limb>& sum, std::uint64_t digit, scaled_integer number, bool negative) {
  add_integer(sum, {digit * (number.significand & digit_mask), number.exponent}, negative);
  if constexpr (sizeof(T) == 8) add_integer(sum, {digit * (number.significand >> 32), number.exponent + 32}, negative);
}

template <class T, int F, class Limb>
SAMEBITS_HD void add_product_term(long_sum<T, F, Limb>& sum, T x, T y) {
  const bool negative = is_negative(x) != is_negative(y);
  if (!is_finite_value(x) || !is_finite_value(y)) {
    return add_special(sum, is_nan_value(x) || is_nan_value(y) || is_zero(x) || is_zero(y), negative);
  }
  const scaled_integer a = decompose(x);
  const scaled_integer b = decompose(y);
  add_multiple(sum, a.significand & digit_mask, {b.significand, a.exponent + b.exponent}, negative);
  if constexpr (sizeof(T) == 8)
    add_multiple(sum, a.significand >> 32, {b.significand, a.exponent + b.exponent + 32}, negative);
}

template <class T, int F>
SAMEBITS_HD bool holds_nan(const long_sum<T, F>& sum) {
  return sum.limb[sum.nans] != 0 || (sum.limb[sum.positive_infinities] != 0 && sum.limb[sum.negative_infinities] != 0);
}

template <class T, int F>
SAMEBITS_HD bool holds_special(const long_sum<T, F>& sum) {
  return (sum.limb[sum.nans] | sum.limb[sum.positive_infinities] | sum.limb[sum.negative_infinities]) != 0;
}

/// Leaves the one form that the value has: digits from 0 to 2^32 - 1 below a signed top one, or else no digits and
/// a single 1 for NaN or an infinity.
template <class T, int F>
SAMEBITS_HOST_DEVICE void carry(long_sum<T, F>& sum) {
  if (holds_special(sum)) {
    const bool nan = holds_nan(sum);
    const bool negative = sum.limb[sum.negative_infinities] != 0;
    sum = {};
    return add_special(sum, nan, negative);
  }
  std::int64_t carried = 0;
  SAMEBITS_ROLLED
  for (int i = 0; i < sum.digits - 1; ++i) {
    carried += sum.limb[i];
    sum.limb[i] = carried & static_cast<std::int64_t>(digit_mask);
    carried >>= 32;
  }
  sum.limb[sum.digits - 1] += carried;
}

/// Leaves signed digits of 32 bits, so that a small negative sum has zeros above it as a positive one has.
template <class T>
SAMEBITS_HOST_DEVICE void carry_signed(long_sum<T>& sum) {
  if (holds_special(sum)) return carry(sum);
  std::int64_t carried = 0;
  for (int i = 0; i < sum.digits - 1; ++i) {
    carried += sum.limb[i];
    sum.limb[i] = static_cast<std::int32_t>(carried);
    carried = (carried - sum.limb[i]) >> 32;
  }
  sum.limb[sum.digits - 1] += carried;
}

/// The sum of two, which has carried.
template <class T>
SAMEBITS_HOST_DEVICE long_sum<T> merged(long_sum<T> a, long_sum<T> b) {
  carry(a);
  carry(b);
  for (int i = 0; i < a.limbs; ++i) a.limb[i] += b.limb[i];
  carry(a);
  return a;
}

/// Whether a sum that has carried keeps a margin below 32 bits in its top digit. No number of terms that could be
/// added one by one breaks that, but merging a sum with itself again and again does.
template <class T>
SAMEBITS_HD bool is_in_range(const long_sum<T>& sum) {
  return absolute(sum.limb[sum.digits - 1]) < index_t{1} << 30;
}

/// A finite sum as a sign and the digits [low, high) of its magnitude. The top one is not 0.
template <class T, int F>
struct sum_magnitude {
  using sum_type = long_sum<T, F>;
  std::uint32_t digit[sum_type::digits + 1];
  int low = 0;
  int high = sum_type::digits;
  bool negative;

  SAMEBITS_HOST_DEVICE explicit sum_magnitude(const sum_type& sum) {
    // Most sums touch a few limbs, so skip the rest four at a time.
    const std::int64_t* const limb = sum.limb;
    while (high >= 4 && (limb[high - 1] | limb[high - 2] | limb[high - 3] | limb[high - 4]) == 0) high -= 4;
    while (low + 4 <= high && (limb[low] | limb[low + 1] | limb[low + 2] | limb[low + 3]) == 0) low += 4;
    std::int64_t carried = 0;
    for (int i = low; i < high; ++i) carried = (carried + limb[i]) >> 32;
    negative = carried < 0;
    carried = 0;
    for (int i = low; i < high; ++i) {
      carried += negative ? -limb[i] : limb[i];
      digit[i] = static_cast<std::uint32_t>(carried);
      carried >>= 32;
    }
    digit[high++] = static_cast<std::uint32_t>(carried);
    while (high > low && digit[high - 1] == 0) --high;
  }

  SAMEBITS_HD bool is_zero() const { return high == low; }
  SAMEBITS_HD std::uint64_t at(int i) const { return i >= low ? digit[i] : 0; }
  SAMEBITS_HD int exponent_of(int i) const { return sum_type::least_exponent + 32 * i; }

  SAMEBITS_HD bool any_below(int end) const {
    for (int i = low; i < end; ++i) {
      if (digit[i] != 0) return true;
    }
    return false;
  }

  /// As round_to_bits takes it.
  SAMEBITS_HD scaled_integer leading_bits() const {
    const int shift = leading_zeros(at(high - 1)) - 32;
    const std::uint64_t third = at(high - 3) << shift;
    const bool more = (third & digit_mask) != 0 || any_below(high - 3);
    return {(at(high - 1) << 32 | at(high - 2)) << shift | third >> 32 | (more ? 1 : 0), exponent_of(high - 2) - shift};
  }

  /// The same of the magnitude over `divisor`, by long division.
  SAMEBITS_HD scaled_integer leading_bits_over(std::uint64_t divisor) const {
    std::uint64_t quotient = 0;
    std::uint64_t rest = 0;
    int bit = 32 * high;
    while (quotient >> 63 == 0) {
      --bit;
      rest = rest << 1 | (at(bit >> 5) >> (bit & 31) & 1);
      quotient = quotient << 1 | (rest >= divisor ? 1 : 0);
      rest -= rest >= divisor ? divisor : 0;
    }
    const bool more = rest != 0 || (at(bit >> 5) & ((std::uint64_t{1} << (bit & 31)) - 1)) != 0 || any_below(bit >> 5);
    return {quotient | (more ? 1 : 0), sum_type::least_exponent + bit};
  }
};

/// Of a sum that holds one.
template <class T, int F>
SAMEBITS_HD T special_value(const long_sum<T, F>& sum) {
  using f = format<T>;
  return from_bits<T>(holds_nan(sum) ? f::nan : f::infinity | (sum.limb[sum.negative_infinities] != 0 ? f::sign : 0));
}

/// The sum over a positive `divisor`, rounded once and finished.
template <class T, int F>
SAMEBITS_HOST_DEVICE T rounded(const long_sum<T, F>& sum, index_t divisor = 1) {
  using f = format<T>;
  if (holds_special(sum)) return special_value(sum);
  const sum_magnitude<T, F> size(sum);
  if (size.is_zero()) return from_bits<T>(0);
  const bits_of<T> bits = round_to_bits<T>(divisor == 1 ? size.leading_bits()
                                                        : size.leading_bits_over(static_cast<std::uint64_t>(divisor)));
  return from_bits<T>(size.negative && bits != 0 ? bits | f::sign : bits);
}

/// Adds alpha * sum, unrounded.
template <class T>
SAMEBITS_RARE void add_scaled(long_sum<T, 3>& total, const long_sum<T>& sum, T alpha) {
  if (holds_special(sum)) return add_product_term(total, alpha, special_value(sum));
  const sum_magnitude<T, 2> size(sum);
  const bool negative = is_negative(alpha) != size.negative;
  if (!is_finite_value(alpha)) return add_special(total, is_nan_value(alpha) || size.is_zero(), negative);
  const scaled_integer factor = decompose(alpha);
  for (int i = size.low; i < size.high; ++i) {
    if (size.digit[i] != 0)
      add_multiple(total, size.digit[i], {factor.significand, factor.exponent + size.exponent_of(i)}, negative);
  }
}

/// Out of line on a GPU, so that the digits of several magnitudes never lie on a thread's stack together.
template <class T, int F>
SAMEBITS_RARE T rounded_apart(const long_sum<T, F>& sum) {
  return rounded(sum);
}

/// alpha * sum + beta * c, rounded once and finished. Without `c` the second term is absent. `total` is room to work
/// in.
template <class T>
SAMEBITS_HOST_DEVICE T rounded_affine(const long_sum<T>& sum, T alpha, T beta, const T* c, long_sum<T, 3>& total) {
  if (c == nullptr && to_bits(alpha) == format<T>::one) return rounded_apart(sum);
  for (std::int64_t& limb : total.limb) limb = 0;
  if (c != nullptr) add_product_term(total, beta, *c);
  add_scaled(total, sum, alpha);
  return rounded_apart(total);
}

template <class T>
T rounded_affine(const long_sum<T>& sum, T alpha, T beta, const T* c) {
  long_sum<T, 3> total;
  return rounded_affine(sum, alpha, beta, c, total);
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD
