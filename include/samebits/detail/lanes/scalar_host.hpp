// The IEEE 754 operations on one value, on a CPU, whatever the compiler's flags.
//
// One barrier on the inputs together and one on the result leave the optimiser nothing to fuse, reorder or
// simplify. Division and square root are the instruction itself, since they may still become estimates.
#pragma once

#include "samebits/detail/base/bits.hpp"

#if defined(_WIN32)
#include "samebits/detail/lanes/integer_fused.hpp"
#endif

#if defined(__x86_64__)
#define SAMEBITS_FLOAT_REGISTER "+x"
#elif defined(__aarch64__)
#define SAMEBITS_FLOAT_REGISTER "+w"
#elif defined(__wasm__)
#define SAMEBITS_FLOAT_REGISTER "+r"
#else
#define SAMEBITS_FLOAT_REGISTER "+m"
#endif

namespace samebits::detail::inline SAMEBITS_BUILD::scalar {

// The C library's, by their symbols: a builtin has no address, and <math.h> is slow to compile.
#define SAMEBITS_C_SYMBOL(name) __asm__(SAMEBITS_QUOTE(__USER_LABEL_PREFIX__) name)
float c_sqrtf(float) noexcept SAMEBITS_C_SYMBOL("sqrtf");
double c_sqrt(double) noexcept SAMEBITS_C_SYMBOL("sqrt");
double c_fma(double, double, double) noexcept SAMEBITS_C_SYMBOL("fma");
#undef SAMEBITS_C_SYMBOL

#if defined(__FMA__) || defined(__aarch64__) || (defined(__FP_FAST_FMA) && defined(__FP_FAST_FMAF))
inline constexpr bool has_fma = true;
#else
inline constexpr bool has_fma = false;
#endif
inline constexpr bool on_device = false;

template <real T>
SAMEBITS_INLINE T hidden(T value) {
  __asm__("" : SAMEBITS_FLOAT_REGISTER(value));
  return value;
}

template <real T>
SAMEBITS_INLINE void hide(T& a, T& b) {
  __asm__("" : SAMEBITS_FLOAT_REGISTER(a), SAMEBITS_FLOAT_REGISTER(b));
}

template <real T>
SAMEBITS_INLINE T plus(T a, T b) {
  hide(a, b);
  return hidden(a + b);
}

template <real T>
SAMEBITS_INLINE T minus(T a, T b) {
  hide(a, b);
  return hidden(a - b);
}

template <real T>
SAMEBITS_INLINE T times(T a, T b) {
  hide(a, b);
  return hidden(a * b);
}

template <real T>
SAMEBITS_INLINE T over(T a, T b) {
#if defined(__x86_64__) && defined(__AVX__)
  if constexpr (sizeof(T) == 4) __asm__("vdivss {%1, %0, %0|%0, %0, %1}" : "+x"(a) : "x"(b));
  if constexpr (sizeof(T) == 8) __asm__("vdivsd {%1, %0, %0|%0, %0, %1}" : "+x"(a) : "x"(b));
#elif defined(__x86_64__)
  if constexpr (sizeof(T) == 4) __asm__("divss {%1, %0|%0, %1}" : "+x"(a) : "x"(b));
  if constexpr (sizeof(T) == 8) __asm__("divsd {%1, %0|%0, %1}" : "+x"(a) : "x"(b));
#elif defined(__aarch64__)
  if constexpr (sizeof(T) == 4) __asm__("fdiv %s0, %s0, %s1" : "+w"(a) : "w"(b));
  if constexpr (sizeof(T) == 8) __asm__("fdiv %d0, %d0, %d1" : "+w"(a) : "w"(b));
#else
  hide(a, b);
  a = hidden(a / b);
#endif
  return a;
}

template <real T>
SAMEBITS_INLINE T root(T a) {
#if defined(__x86_64__) && defined(__AVX__)
  if constexpr (sizeof(T) == 4) __asm__("vsqrtss %0, %0, %0" : "+x"(a));
  if constexpr (sizeof(T) == 8) __asm__("vsqrtsd %0, %0, %0" : "+x"(a));
#elif defined(__x86_64__)
  if constexpr (sizeof(T) == 4) __asm__("sqrtss %0, %0" : "+x"(a));
  if constexpr (sizeof(T) == 8) __asm__("sqrtsd %0, %0" : "+x"(a));
#elif defined(__aarch64__)
  if constexpr (sizeof(T) == 4) __asm__("fsqrt %s0, %s0" : "+w"(a));
  if constexpr (sizeof(T) == 8) __asm__("fsqrt %d0, %d0" : "+w"(a));
#else
  if constexpr (sizeof(T) == 4) a = opaque(&c_sqrtf)(a);
  if constexpr (sizeof(T) == 8) a = opaque(&c_sqrt)(a);
#endif
  return a;
}

SAMEBITS_INLINE double widened(float value) { return hidden(static_cast<double>(hidden(value))); }
SAMEBITS_INLINE float narrowed(double value) { return hidden(static_cast<float>(hidden(value))); }

/// The product of two floats is exact in double. Rounding the sum there to odd keeps the second rounding,
/// to float, from going wrong. That takes a few operations, where the C library's fmaf switches modes.
__attribute__((noinline)) inline float software_fused(float a, float b, float c) {
  const double product = times(widened(a), widened(b));
  const double addend = widened(c);
  const double sum = plus(product, addend);
  std::uint64_t bits = to_bits(sum);
  if ((bits & 1) == 0 && magnitude_bits(sum) < format<double>::infinity) {
    const double part = minus(sum, product);
    const double error = plus(minus(product, minus(sum, part)), minus(addend, part));
    if (!is_zero(error)) bits = is_negative(error) == is_negative(sum) ? bits + 1 : bits - 1;
  }
  return narrowed(bit_cast<double>(bits));
}

inline double software_fused(double a, double b, double c) {
#if defined(_WIN32)
  if (is_zero(a) || is_zero(b) || !is_finite_value(a) || !is_finite_value(b)) return plus(times(a, b), c);
  return is_finite_value(c) ? integer_fused(a, b, c) : c;
#else
  // C requires fma to round once. The pointer is opaque, or Clang's -ffast-math splits the call in two.
  return opaque(&c_fma)(a, b, c);
#endif
}

template <real T>
SAMEBITS_INLINE T fused(T a, T b, T c) {
  if constexpr (has_fma) {
    __asm__("" : SAMEBITS_FLOAT_REGISTER(a), SAMEBITS_FLOAT_REGISTER(b), SAMEBITS_FLOAT_REGISTER(c));
    if constexpr (sizeof(T) == 4) return hidden(__builtin_fmaf(a, b, c));
    if constexpr (sizeof(T) == 8) return hidden(__builtin_fma(a, b, c));
  } else {
    return software_fused(a, b, c);
  }
}

/// False where either is NaN, which -ffast-math lets a comparison forget.
template <real T>
SAMEBITS_INLINE bool below(T a, T b) {
  if (is_nan_value(a) || is_nan_value(b)) return false;
  hide(a, b);
  return a < b;
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD::scalar

#undef SAMEBITS_FLOAT_REGISTER
