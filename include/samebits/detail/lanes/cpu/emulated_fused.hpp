// The fused multiply-add of vectors, exactly, from operations that round on their own.
//
// A sum that is rounded to odd keeps a later, coarser rounding from going wrong (Boldo and Melquiond, 2008). `Doubles`
// is a set of instructions, as in wasm.hpp.
#pragma once

#include "samebits/detail/lanes/cpu/vector_register.hpp"
#include "samebits/detail/lanes/error_free.hpp"
#include "samebits/detail/lanes/scalar_host.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

template <class Doubles>
class emulated_fused {
  using doubles = typename vector_register<double, 16>::type;
  using floats = typename vector_register<float, 16>::type;
  using longs = typename vector_register<std::uint64_t, 16>::type;
  using words = typename vector_register<std::uint32_t, 16>::type;

  /// As much of a lane type as `two_sum` needs.
  struct lanes {
    doubles value;
    SAMEBITS_INLINE friend lanes operator+(lanes a, lanes b) { return {Doubles::plus(a.value, b.value)}; }
    SAMEBITS_INLINE friend lanes operator-(lanes a, lanes b) { return {Doubles::minus(a.value, b.value)}; }
    SAMEBITS_INLINE friend lanes operator*(lanes a, lanes b) { return {Doubles::times(a.value, b.value)}; }
  };

 public:
  /// The products are exact in double. Their sums round twice, which matters on a tie, and so among the subnormals too.
  SAMEBITS_INLINE static floats of(floats a, floats b, floats c) {
    lanes left[2];
    lanes right[2];
    lanes added[2];
    Doubles::widen(a, left[0].value, left[1].value);
    Doubles::widen(b, right[0].value, right[1].value);
    Doubles::widen(c, added[0].value, added[1].value);
    const lanes products[] = {left[0] * right[0], left[1] * right[1]};
    const lanes sums[] = {products[0] + added[0], products[1] + added[1]};
    const floats result = Doubles::narrow(sums[0].value, sums[1].value);
    const auto is_tie = (words)Doubles::low_words(sums[0].value, sums[1].value) << 3 == 1U << 31;
    const auto is_tiny = ((words)result << 1) - 1 < 1U << 24;
    if (__builtin_expect(!Doubles::any((longs)(is_tie | is_tiny)), 1)) return result;
    return narrowed_sums(products[0], added[0], products[1], added[1]);
  }

  /// The product is Dekker's, which is exact far from overflow and underflow.
  SAMEBITS_INLINE static doubles of(doubles a, doubles b, doubles c) {
    const lanes product = lanes{a} * lanes{b};
    const auto is_low =
        Doubles::less(size_of(product).value, doubles{0x1p-900, 0x1p-900}) & is_not_zero(a) & is_not_zero(b);
    const lanes sizes = (size_of({a}) + size_of({b})) + (size_of({c}) + size_of(product));
    if (__builtin_expect(Doubles::any(is_low | ~Doubles::less(sizes.value, doubles{0x1p990, 0x1p990})), 0))
      return lane_by_lane(a, b, c);
    const two_parts<lanes> x = halves({a});
    const two_parts<lanes> y = halves({b});
    const lanes error = (((x.high * y.high - product) + x.high * y.low) + x.low * y.high) + x.low * y.low;
    const two_parts<lanes> sum = two_sum(lanes{c}, product);
    const lanes rest = sum_to_odd(sum.low, error);
    // Adding a zero could change the sign of one.
    return Doubles::select(is_not_zero(rest.value), (sum.high + rest).value, sum.high.value);
  }

 private:
  SAMEBITS_INLINE static lanes size_of(lanes x) { return {(doubles)((longs)x.value & format<double>::magnitude)}; }
  SAMEBITS_INLINE static longs is_not_zero(doubles x) { return Doubles::unequal(x, doubles{}); }

  SAMEBITS_INLINE static two_parts<lanes> halves(lanes x) {
    const lanes scaled = x * lanes{{0x1p27 + 1, 0x1p27 + 1}};
    const lanes high = scaled - (scaled - x);
    return {high, x - high};
  }

  /// An infinite sum has a NaN for its error, and is left alone.
  SAMEBITS_INLINE static lanes sum_to_odd(lanes a, lanes b) {
    const two_parts<lanes> sum = two_sum(a, b);
    const longs is_inexact = Doubles::less(doubles{}, size_of(sum.low).value) & 1;
    const longs is_too_large = ((longs)sum.high.value ^ (longs)sum.low.value) >> 63 & is_inexact;
    return {(doubles)(((longs)sum.high.value - is_too_large) | is_inexact)};
  }

  __attribute__((noinline)) static floats narrowed_sums(lanes a, lanes b, lanes c, lanes d) {
    return Doubles::narrow(sum_to_odd(a, b).value, sum_to_odd(c, d).value);
  }

  __attribute__((noinline)) static doubles lane_by_lane(doubles a, doubles b, doubles c) {
    return doubles{scalar::fused(a[0], b[0], c[0]), scalar::fused(a[1], b[1], c[1])};
  }
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD
