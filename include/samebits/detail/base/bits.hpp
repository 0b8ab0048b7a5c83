// The IEEE 754 formats as integers. Tests on the bits survive -ffast-math and flush-to-zero.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

#include "samebits/detail/base/build_name.hpp"

namespace samebits {

// Defined in storage/.
struct bfloat16;
struct float16;

}  // namespace samebits

namespace samebits::detail::inline SAMEBITS_BUILD {

/// A type that arithmetic is done in.
template <class T>
concept real = std::same_as<T, float> || std::same_as<T, double>;

template <class T>
concept sixteen_bit = std::same_as<T, bfloat16> || std::same_as<T, float16>;

template <class T>
concept number_format = real<T> || sixteen_bit<T>;

template <number_format T>
using bits_of =
    std::conditional_t<sizeof(T) == 2, std::uint16_t, std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>;

template <number_format T>
struct format {
  static constexpr int fraction_bits = std::same_as<T, bfloat16> ? 7 : sizeof(T) == 2 ? 10 : sizeof(T) == 4 ? 23 : 52;
  static constexpr int precision = fraction_bits + 1;
  static constexpr int bias = (1 << (8 * sizeof(T) - precision - 1)) - 1;
  /// The smallest subnormal is 2 to this power.
  static constexpr int least_exponent = 1 - bias - fraction_bits;

  static constexpr bits_of<T> sign = bits_of<T>{1} << (8 * sizeof(T) - 1);
  static constexpr bits_of<T> magnitude = sign - 1;
  static constexpr bits_of<T> fraction = (bits_of<T>{1} << fraction_bits) - 1;
  static constexpr bits_of<T> one = bits_of<T>{bias} << fraction_bits;
  static constexpr bits_of<T> infinity = magnitude & ~fraction;
  /// The one NaN that the library writes.
  static constexpr bits_of<T> nan = infinity | bits_of<T>{1} << (fraction_bits - 1);
};

/// std::bit_cast does not compile in device code.
template <class To, class From>
SAMEBITS_HD To bit_cast(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  __builtin_memcpy(&to, &from, sizeof to);
  return to;
}

/// Hides an integer or a pointer, and in WebAssembly a vector too, from the optimiser.
template <class Word>
SAMEBITS_HD Word opaque(Word word) {
#if !defined(__CUDA_ARCH__)
  __asm__("" : "+r"(word));
#endif
  return word;
}

/// Has the optimiser store it, and forget its value. WebAssembly has no such operand, and no registers to spare.
template <class Object>
SAMEBITS_INLINE void keep_in_memory([[maybe_unused]] Object& object) {
#if !defined(__wasm__) && !defined(__CUDA_ARCH__)
  __asm__("" : "+m"(object));
#endif
}

// Opaque, because under -ffinite-math-only Clang recognises an integer test for NaN and folds it away.
template <number_format T>
SAMEBITS_HD bits_of<T> to_bits(T value) {
  return opaque(bit_cast<bits_of<T>>(value));
}

template <number_format T>
SAMEBITS_HD T from_bits(bits_of<T> bits) {
  return bit_cast<T>(opaque(bits));
}

template <number_format T>
SAMEBITS_HD bits_of<T> magnitude_bits(T value) {
  return static_cast<bits_of<T>>(to_bits(value) & format<T>::magnitude);
}

template <number_format T>
SAMEBITS_HD bool is_zero(T value) {
  return magnitude_bits(value) == 0;
}

template <number_format T>
SAMEBITS_HD bool is_negative(T value) {
  return (to_bits(value) & format<T>::sign) != 0;
}

template <number_format T>
SAMEBITS_HD bool is_finite_value(T value) {
  return magnitude_bits(value) < format<T>::infinity;
}

template <number_format T>
SAMEBITS_HD bool is_nan_value(T x) {
  return magnitude_bits(x) > format<T>::infinity;
}

template <number_format T>
SAMEBITS_HD bool is_minus_infinity(T value) {
  return to_bits(value) == (format<T>::infinity | format<T>::sign);
}

template <real T>
SAMEBITS_HD T negated_value(T value) {
  return from_bits<T>(to_bits(value) ^ format<T>::sign);
}

/// An integer that orders as the values do, with one zero. NaNs lie beyond the infinities.
template <number_format T>
SAMEBITS_HD std::int64_t rank_of_value(T value) {
  const auto size = static_cast<std::int64_t>(magnitude_bits(value));
  return is_negative(value) ? -size : size;
}

/// For exponents of normal numbers.
template <real T>
SAMEBITS_HD T power_of_two(int exponent) {
  return from_bits<T>(static_cast<bits_of<T>>(exponent + format<T>::bias) << format<T>::fraction_bits);
}

/// The least e with |value| < 2^e, among the exponents of normal numbers.
template <real T>
SAMEBITS_HD int exponent_above(T value) {
  return static_cast<int>(magnitude_bits(value) >> format<T>::fraction_bits) - format<T>::bias + 1;
}

/// `value` must not be 0.
SAMEBITS_HD int leading_zeros(std::uint64_t value) {
#if defined(__CUDA_ARCH__)
  return __clzll(static_cast<long long>(value));
#else
  return __builtin_clzll(value);
#endif
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD
