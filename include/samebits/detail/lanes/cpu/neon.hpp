// The 64-bit Arm instructions that xsimd cannot be trusted with. Its float division, for one, is an estimate.
//
// Whatever rounds or compares is inline assembly, which -ffast-math cannot rewrite.
#pragma once

#include <arm_neon.h>

#include "samebits/detail/base/bits.hpp"
#include "samebits/detail/base/index.hpp"
#include "samebits/detail/lanes/cpu/vector_register.hpp"

// Gives each operand the arrangement of the element type T.
#define SAMEBITS_PACKED(mnemonic, ...)                      \
  if constexpr (sizeof(T) == 4) {                           \
    __asm__(mnemonic " %0.4s, %1.4s, %2.4s" : __VA_ARGS__); \
  } else {                                                  \
    __asm__(mnemonic " %0.2d, %1.2d, %2.2d" : __VA_ARGS__); \
  }

#define SAMEBITS_BINARY(Result, function, mnemonic)          \
  SAMEBITS_INLINE static Result function(reg a, reg b) {     \
    Result result;                                           \
    SAMEBITS_PACKED(mnemonic, "=w"(result) : "w"(a), "w"(b)) \
    return result;                                           \
  }

namespace samebits::detail::inline SAMEBITS_BUILD {

template <real T, int Bytes>
struct instructions {
  static_assert(Bytes == 16);
  using reg = typename vector_register<T, Bytes>::type;
  using mask = typename vector_register<bits_of<T>, Bytes>::type;

  SAMEBITS_BINARY(reg, plus, "fadd")
  SAMEBITS_BINARY(reg, minus, "fsub")
  SAMEBITS_BINARY(reg, times, "fmul")
  SAMEBITS_BINARY(reg, over, "fdiv")
  SAMEBITS_BINARY(reg, zip_low, "zip1")
  SAMEBITS_BINARY(reg, zip_high, "zip2")
  SAMEBITS_BINARY(mask, greater, "fcmgt")
  SAMEBITS_BINARY(mask, equal, "fcmeq")

  SAMEBITS_INLINE static reg fused(reg a, reg b, reg c) {
    SAMEBITS_PACKED("fmla", "+w"(c) : "w"(a), "w"(b))
    return c;
  }

  SAMEBITS_INLINE static reg fused_over(reg a, reg b, reg c) { return fused(a, b, c); }

  SAMEBITS_INLINE static reg root(reg a) {
    if constexpr (sizeof(T) == 4) __asm__("fsqrt %0.4s, %0.4s" : "+w"(a));
    if constexpr (sizeof(T) == 8) __asm__("fsqrt %0.2d, %0.2d" : "+w"(a));
    return a;
  }

  SAMEBITS_INLINE static reg wide_product(reg a, reg b) {
    return (reg)vmull_u32(vmovn_u64((uint64x2_t)a), vmovn_u64((uint64x2_t)b));
  }

  SAMEBITS_INLINE static mask less(reg a, reg b) { return greater(b, a); }
  SAMEBITS_INLINE static mask unequal(reg a, reg b) { return ~equal(a, b); }
  SAMEBITS_INLINE static mask unordered(reg a, reg b) { return ~(equal(a, a) & equal(b, b)); }
  SAMEBITS_INLINE static mask share_no_bit(reg a, reg b) { return (mask)(((mask)a & (mask)b) == 0); }
  SAMEBITS_INLINE static reg select(mask m, reg yes, reg no) { return (reg)((m & (mask)yes) | (~m & (mask)no)); }
  SAMEBITS_INLINE static bool any(mask m) { return vmaxvq_u32((uint32x4_t)m) != 0; }
  SAMEBITS_INLINE static unsigned lane_bits(mask m) {
    return vaddvq_u32((uint32x4_t)m & (sizeof(T) == 4 ? uint32x4_t{1, 2, 4, 8} : uint32x4_t{1, 0, 2, 0}));
  }
  // fmin and fminnm treat NaN differently from the other ISAs.
  SAMEBITS_INLINE static reg smaller(reg a, reg b) { return select(less(a, b), a, b); }
  SAMEBITS_INLINE static reg larger(reg a, reg b) { return select(less(b, a), a, b); }

  static constexpr bool has_fma = true;
  static constexpr bool calls_gates = false;
  static constexpr bool has_own_broadcast = false;
  static constexpr bool has_masked_moves = false;

  template <class Address>
  SAMEBITS_INLINE static reg load_pieces(Address address) {
    reg result;
    __builtin_memcpy(&result, address(0), sizeof result);
    return result;
  }

  using floats = typename vector_register<float, Bytes>::type;
  using doubles = typename vector_register<double, Bytes>::type;

  SAMEBITS_INLINE static void widen(floats all, doubles& low, doubles& high) {
    __asm__("fcvtl %0.2d, %1.2s" : "=w"(low) : "w"(all));
    __asm__("fcvtl2 %0.2d, %1.4s" : "=w"(high) : "w"(all));
  }

  SAMEBITS_INLINE static floats narrow(doubles low, doubles high) {
    floats all;
    __asm__("fcvtn %0.2s, %1.2d" : "=w"(all) : "w"(low));
    __asm__("fcvtn2 %0.4s, %1.2d" : "+w"(all) : "w"(high));
    return all;
  }

  SAMEBITS_INLINE static floats low_words(doubles a, doubles b) {
    return __builtin_shufflevector((floats)a, (floats)b, 0, 2, 4, 6);
  }
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD

#undef SAMEBITS_PACKED
#undef SAMEBITS_BINARY
