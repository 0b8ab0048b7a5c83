// The 128-bit instructions of WebAssembly.
//
// Whatever rounds or compares stands between barriers, as in lanes/scalar_host.hpp. They cost nothing once the engine
// has compiled the module.
#pragma once

#include <wasm_simd128.h>

#include "samebits/detail/base/index.hpp"
#include "samebits/detail/lanes/cpu/emulated_fused.hpp"

#define SAMEBITS_BINARY(Result, function, expression)    \
  SAMEBITS_INLINE static Result function(reg a, reg b) { \
    __asm__("" : "+r"(a), "+r"(b));                      \
    return opaque((Result)(expression));                 \
  }

namespace samebits::detail::inline SAMEBITS_BUILD {

template <real T, int Bytes>
struct instructions {
  static_assert(Bytes == 16);
  using reg = typename vector_register<T, Bytes>::type;
  using mask = typename vector_register<bits_of<T>, Bytes>::type;
  using floats = typename vector_register<float, Bytes>::type;
  using doubles = typename vector_register<double, Bytes>::type;

  SAMEBITS_BINARY(reg, plus, a + b)
  SAMEBITS_BINARY(reg, minus, a - b)
  SAMEBITS_BINARY(reg, times, a* b)
  SAMEBITS_BINARY(reg, over, a / b)
  SAMEBITS_BINARY(mask, less, a < b)
  SAMEBITS_BINARY(mask, equal, a == b)

  /// The relaxed instruction need not fuse, so dispatch/detect.hpp tries it.
  SAMEBITS_INLINE static reg fused(reg a, reg b, reg c) {
#if defined(__wasm_relaxed_simd__)
    __asm__("" : "+r"(a), "+r"(b), "+r"(c));
    if constexpr (sizeof(T) == 4) return opaque((reg)__builtin_wasm_relaxed_madd_f32x4(a, b, c));
    if constexpr (sizeof(T) == 8) return opaque((reg)__builtin_wasm_relaxed_madd_f64x2(a, b, c));
#else
    return emulated_fused<instructions<double, Bytes>>::of(a, b, c);
#endif
  }

  SAMEBITS_INLINE static reg fused_over(reg a, reg b, reg c) { return fused(a, b, c); }

  SAMEBITS_INLINE static reg root(reg a) {
    return opaque((reg)(sizeof(T) == 4 ? wasm_f32x4_sqrt((v128_t)opaque(a)) : wasm_f64x2_sqrt((v128_t)opaque(a))));
  }

  SAMEBITS_INLINE static reg zip_low(reg a, reg b) {
    if constexpr (sizeof(T) == 4) return __builtin_shufflevector(a, b, 0, 4, 1, 5);
    if constexpr (sizeof(T) == 8) return __builtin_shufflevector(a, b, 0, 2);
  }
  SAMEBITS_INLINE static reg zip_high(reg a, reg b) {
    if constexpr (sizeof(T) == 4) return __builtin_shufflevector(a, b, 2, 6, 3, 7);
    if constexpr (sizeof(T) == 8) return __builtin_shufflevector(a, b, 1, 3);
  }

  SAMEBITS_INLINE static reg wide_product(reg a, reg b) {
    return (reg)wasm_u64x2_extmul_low_u32x4((v128_t)low_words(a, a), (v128_t)low_words(b, b));
  }

  SAMEBITS_INLINE static mask unequal(reg a, reg b) { return ~equal(a, b); }
  SAMEBITS_INLINE static mask unordered(reg a, reg b) { return ~(equal(a, a) & equal(b, b)); }
  SAMEBITS_INLINE static mask share_no_bit(reg a, reg b) { return (mask)(((mask)a & (mask)b) == 0); }
  SAMEBITS_INLINE static reg select(mask m, reg yes, reg no) { return (reg)((m & (mask)yes) | (~m & (mask)no)); }
  SAMEBITS_INLINE static bool any(mask m) { return wasm_v128_any_true((v128_t)m); }
  SAMEBITS_INLINE static unsigned lane_bits(mask m) {
    return sizeof(T) == 4 ? wasm_i32x4_bitmask((v128_t)m) : wasm_i64x2_bitmask((v128_t)m);
  }
  SAMEBITS_INLINE static reg smaller(reg a, reg b) { return select(less(a, b), a, b); }
  SAMEBITS_INLINE static reg larger(reg a, reg b) { return select(less(b, a), a, b); }

#if defined(__wasm_relaxed_simd__)
  static constexpr bool has_fma = true;
#else
  static constexpr bool has_fma = false;
#endif
  static constexpr bool calls_gates = true;
  static constexpr bool has_own_broadcast = false;
  static constexpr bool has_masked_moves = false;

  template <class Address>
  SAMEBITS_INLINE static reg load_pieces(Address address) {
    return (reg)wasm_v128_load(address(0));
  }

  SAMEBITS_INLINE static void widen(floats all, doubles& low, doubles& high) {
    all = opaque(all);
    low = opaque((doubles)wasm_f64x2_promote_low_f32x4((v128_t)all));
    high = opaque((doubles)wasm_f64x2_promote_low_f32x4((v128_t)opaque(__builtin_shufflevector(all, all, 2, 3, 2, 3))));
  }

  SAMEBITS_INLINE static floats narrow(doubles low, doubles high) {
    const auto narrowed = [](doubles pair) SAMEBITS_INLINE_LAMBDA {
      return opaque((floats)wasm_f32x4_demote_f64x2_zero((v128_t)opaque(pair)));
    };
    return __builtin_shufflevector(narrowed(low), narrowed(high), 0, 1, 4, 5);
  }

  SAMEBITS_INLINE static floats low_words(doubles a, doubles b) {
    return __builtin_shufflevector((floats)a, (floats)b, 0, 2, 4, 6);
  }
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD

#undef SAMEBITS_BINARY
