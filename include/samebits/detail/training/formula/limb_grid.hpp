// How the exact sums of a gradient are cut into limbs, of which only those in use are stored.
#pragma once

#include "samebits/detail/sums/formula/long_sum.hpp"
#include "samebits/detail/training/arguments/limb_tile.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

/// A sum is that of digit[l] * 2^exponent_of(l). Two more limbs count the terms of +infinity and of -infinity, and a
/// NaN counts as both.
template <class T>
struct limb_grid {
  /// A limb starts here, so that sums from 2^7 down to 2^-139, as gradients usually are, take three.
  static constexpr int usual_top = -43;
  static constexpr int least_exponent =
      usual_top - (usual_top - long_sum<T>::least_exponent + digit_bits - 1) / digit_bits * digit_bits;
  static constexpr int digits =
      (long_sum<T>::least_exponent + 32 * (long_sum<T>::digits - 1) + 30 - least_exponent) / digit_bits + 1;
  static constexpr int positive_infinities = digits;
  static constexpr int negative_infinities = digits + 1;
  static constexpr int limbs = digits + 2;

  SAMEBITS_INLINE static constexpr int exponent_of(int limb) { return least_exponent + digit_bits * limb; }

  /// Calls `visit(limb, digit)` for each digit of +-number that is not 0.
  template <class Visit>
  SAMEBITS_INLINE static void for_each_digit(scaled_integer number, bool negative, Visit visit) {
    const int position = number.exponent - least_exponent;
    const int shift = position % digit_bits;
    std::uint64_t digit = number.significand << shift;
    std::uint64_t rest = number.significand >> (digit_bits - shift);
    for (int limb = position / digit_bits; (digit | rest) != 0; ++limb, digit = rest, rest >>= digit_bits) {
      const auto size = static_cast<std::int64_t>(digit &= (std::uint64_t{1} << digit_bits) - 1);
      if (size != 0) visit(limb, negative ? -size : size);
    }
  }

  /// The same of a whole sum, which must be in range.
  template <class Visit>
  static void for_each_digit(long_sum<T>& sum, Visit visit) {
    if (holds_special(sum)) {
      if ((sum.limb[sum.nans] | sum.limb[sum.positive_infinities]) != 0) visit(positive_infinities, 1);
      if ((sum.limb[sum.nans] | sum.limb[sum.negative_infinities]) != 0) visit(negative_infinities, 1);
      return;
    }
    const sum_magnitude<T, 2> size(sum);
    for (int i = size.low; i < size.high; i += 2) {
      const std::uint64_t upper = i + 1 < size.high ? size.digit[i + 1] : 0;
      for_each_digit({upper << 32 | size.digit[i], size.exponent_of(i)}, size.negative, visit);
    }
  }

  /// The digits of the top limb must leave the sum within twice its range.
  SAMEBITS_INLINE static void add_digit(long_sum<T>& sum, int limb, std::int64_t digit) {
    if (digit == 0) return;
    if (limb >= digits) return add_special(sum, false, limb == negative_infinities);
    add_integer(sum, {static_cast<std::uint64_t>(absolute(digit)), exponent_of(limb)}, digit < 0);
  }
};

/// Leaves a digit from -2^47 on and below 2^47, and returns what the next limb gets.
SAMEBITS_INLINE std::int64_t take_carry(std::int64_t& digit) {
  const std::int64_t carried = ((digit >> (digit_bits - 1)) + 1) >> 1;
  digit = static_cast<std::int64_t>(static_cast<std::uint64_t>(digit) << (64 - digit_bits)) >> (64 - digit_bits);
  return carried;
}

SAMEBITS_INLINE bool is_overfull(std::int64_t digit) { return digit < -digit_bound || digit >= digit_bound; }

}  // namespace samebits::detail::inline SAMEBITS_BUILD
