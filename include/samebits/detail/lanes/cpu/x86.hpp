// The x86 instructions that xsimd cannot be trusted with, on registers of 16, 32 or 64 bytes.
//
// Whatever rounds or compares is inline assembly: -ffast-math cannot rewrite it, and it needs no -m flag. All of
// it is VEX or EVEX encoded, which every CPU with FMA has.
#pragma once

// It takes a second to compile, and registers of 16 bytes need none of it.
#if defined(__AVX2__)
#include <immintrin.h>
#endif

#include "samebits/detail/base/bits.hpp"
#include "samebits/detail/base/index.hpp"
#include "samebits/detail/lanes/cpu/vector_register.hpp"

// Given a choice, Clang always picks memory, and spills the operand to get it there.
#if defined(__clang__)
#define SAMEBITS_OR_MEMORY(constraint) constraint
#else
#define SAMEBITS_OR_MEMORY(constraint) constraint "m"
#endif

// Appends "ps" or "pd" to the mnemonic, by the element type T.
#define SAMEBITS_PACKED(mnemonic, operands, ...)    \
  if constexpr (sizeof(T) == 4) {                   \
    __asm__(mnemonic "ps " operands : __VA_ARGS__); \
  } else {                                          \
    __asm__(mnemonic "pd " operands : __VA_ARGS__); \
  }
#define SAMEBITS_THREE_OPERANDS "{%2, %1, %0|%0, %1, %2}"

#define SAMEBITS_BINARY(function, mnemonic)                                                               \
  SAMEBITS_INLINE static reg function(reg a, reg b) {                                                     \
    reg result;                                                                                           \
    SAMEBITS_PACKED(mnemonic, SAMEBITS_THREE_OPERANDS, "=v"(result) : "v"(a), SAMEBITS_OR_MEMORY("v")(b)) \
    return result;                                                                                        \
  }

#define SAMEBITS_COMPARE(function, mnemonic)                                                 \
  SAMEBITS_INLINE static mask function(reg a, reg b) {                                       \
    mask result;                                                                             \
    if constexpr (Bytes == 64) {                                                             \
      SAMEBITS_PACKED(mnemonic, SAMEBITS_THREE_OPERANDS, "=k"(result.bits) : "v"(a), "v"(b)) \
    } else {                                                                                 \
      SAMEBITS_PACKED(mnemonic, SAMEBITS_THREE_OPERANDS, "=x"(result.bits) : "x"(a), "x"(b)) \
    }                                                                                        \
    return result;                                                                           \
  }

namespace samebits::detail::inline SAMEBITS_BUILD {

template <class T, int Bytes>
struct mask_register {
  typename vector_register<T, Bytes>::type bits;
};
template <class T>
struct mask_register<T, 64> {
  std::conditional_t<sizeof(T) == 4, std::uint16_t, std::uint8_t> bits;
};

// NOLINTBEGIN(bugprone-branch-clone): the check takes all assembly statements for the same.
template <real T, int Bytes>
struct instructions {
  using reg = typename vector_register<T, Bytes>::type;
  using mask = mask_register<T, Bytes>;
  static constexpr index_t width = Bytes / size_of<T>;

  SAMEBITS_BINARY(plus, "vadd")
  SAMEBITS_BINARY(minus, "vsub")
  SAMEBITS_BINARY(times, "vmul")
  SAMEBITS_BINARY(over, "vdiv")
  SAMEBITS_BINARY(smaller, "vmin")
  SAMEBITS_BINARY(larger, "vmax")
  // Within each 16 bytes.
  SAMEBITS_BINARY(zip_low, "vunpckl")
  SAMEBITS_BINARY(zip_high, "vunpckh")
  SAMEBITS_COMPARE(less, "vcmplt")
  SAMEBITS_COMPARE(unequal, "vcmpneq")
  SAMEBITS_COMPARE(unordered, "vcmpunord")

  SAMEBITS_INLINE static reg fused(reg a, reg b, reg c) {
    SAMEBITS_PACKED("vfmadd231", SAMEBITS_THREE_OPERANDS, "+v"(c) : "v"(a), SAMEBITS_OR_MEMORY("v")(b))
    return c;
  }

  SAMEBITS_INLINE static reg fused_over(reg a, reg b, reg c) {
    SAMEBITS_PACKED("vfmadd213", SAMEBITS_THREE_OPERANDS, "+v"(a) : "v"(b), SAMEBITS_OR_MEMORY("v")(c))
    return a;
  }

  SAMEBITS_INLINE static reg root(reg a) {
    reg result;
    SAMEBITS_PACKED("vsqrt", "{%1, %0|%0, %1}", "=v"(result) : "v"(a))
    return result;
  }

  SAMEBITS_INLINE static reg wide_product(reg a, reg b) {
    reg result;
    __asm__("vpmuludq " SAMEBITS_THREE_OPERANDS : "=v"(result) : "v"(a), "v"(b));
    return result;
  }

  /// For 64 bytes. The table has a digit for each class of value: NaNs keep `nan`, zeros may give +0, and the rest
  /// pass.
  template <bool PositiveZero>
  SAMEBITS_INLINE static reg fixed_up(reg a, reg nan) {
    const auto table = typename vector_register<bits_of<T>, Bytes>::type{} + (PositiveZero ? 0x11111800 : 0x11111100);
    SAMEBITS_PACKED("vfixupimm", "{$0, %2, %1, %0|%0, %1, %2, 0}", "+v"(nan) : "v"(a), "v"(table))
    return nan;
  }

  SAMEBITS_INLINE static mask share_no_bit(reg a, reg b) {
    using integers = typename vector_register<bits_of<T>, Bytes>::type;
    if constexpr (Bytes < 64) return {(reg)(((integers)a & (integers)b) == 0)};
#if defined(__AVX512F__)
    if constexpr (Bytes == 64 && sizeof(T) == 4) return {_mm512_testn_epi32_mask((__m512i)a, (__m512i)b)};
    if constexpr (Bytes == 64 && sizeof(T) == 8) return {_mm512_testn_epi64_mask((__m512i)a, (__m512i)b)};
#endif
  }

  SAMEBITS_INLINE static reg select(mask m, reg yes, reg no) {
    reg result;
    if constexpr (Bytes == 64) {
      SAMEBITS_PACKED("vblendm", "{%2, %1, %0%{%3%}|%0%{%3%}, %1, %2}", "=v"(result) : "v"(no), "v"(yes), "Yk"(m.bits))
    } else {
      SAMEBITS_PACKED("vblendv", "{%3, %2, %1, %0|%0, %1, %2, %3}", "=x"(result) : "x"(no), "x"(yes), "x"(m.bits))
    }
    return result;
  }

  SAMEBITS_INLINE static unsigned lane_bits(mask m) {
    if constexpr (Bytes == 64) {
      return m.bits;
    } else {
      unsigned signs;
      SAMEBITS_PACKED("vmovmsk", "{%1, %0|%0, %1}", "=r"(signs) : "x"(m.bits))
      return signs;
    }
  }

  SAMEBITS_INLINE static bool any(mask m) { return lane_bits(m) != 0; }

  /// Without -mavx the compiler would load and then shuffle.
  static constexpr bool has_fma = true;
  static constexpr bool calls_gates = Bytes == 16;
  static constexpr bool has_own_broadcast = Bytes == 16;
  SAMEBITS_INLINE static reg load_broadcast(const T* from) {
    reg result;
    if constexpr (sizeof(T) == 4) {
      __asm__("vbroadcastss {%1, %0|%0, %1}" : "=x"(result) : "m"(*from));
    } else {
      __asm__("vmovddup {%1, %0|%0, %1}" : "=x"(result) : "m"(*from));
    }
    return result;
  }

  /// 16 bytes into each piece of a wider register. Compilers would load and then shuffle.
  SAMEBITS_INLINE static reg load_repeated(const T* from) {
    reg result;
    const auto& values = *reinterpret_cast<const T(*)[16 / sizeof(T)]>(from);
    if constexpr (Bytes == 64) {
      __asm__("vbroadcastf32x4 {%1, %0|%0, %1}" : "=v"(result) : "m"(values));
    } else {
      __asm__("vbroadcastf128 {%1, %0|%0, %1}" : "=x"(result) : "m"(values));
    }
    return result;
  }

  /// Piece `i` of 16 bytes comes from `address(i)`. Inserting from memory spares the shuffle unit.
  template <class Address>
  SAMEBITS_INLINE static reg load_pieces(Address address) {
    const piece first = load_piece(address(0));
    if constexpr (Bytes == 16) return first;
#if defined(__AVX2__)
    if constexpr (Bytes == 32)
      return (reg)_mm256_insertf128_ps(_mm256_castps128_ps256((__m128)first), (__m128)load_piece(address(1)), 1);
    if constexpr (Bytes == 64) {
      __m512 all = _mm512_castps128_ps512((__m128)first);
      all = _mm512_insertf32x4(all, (__m128)load_piece(address(1)), 1);
      all = _mm512_insertf32x4(all, (__m128)load_piece(address(2)), 2);
      return (reg)_mm512_insertf32x4(all, (__m128)load_piece(address(3)), 3);
    }
#endif
  }

  /// The narrower masked moves are slow on AMD, and may fault on lanes that they skip.
  static constexpr bool has_masked_moves = Bytes == 64;

#if defined(__AVX512F__)
  // For 64 bytes.
  SAMEBITS_INLINE static reg load_halves(const T* low, const T* high) {
    const auto load = [](const T* from)
                          SAMEBITS_INLINE_LAMBDA { return _mm256_loadu_pd(reinterpret_cast<const double*>(from)); };
    return (reg)_mm512_mask_broadcast_f64x4(_mm512_castpd256_pd512(load(low)), 0xf0, load(high));
  }
  SAMEBITS_INLINE static reg load_first(const T* from, index_t count) {
    if constexpr (sizeof(T) == 4) return _mm512_maskz_loadu_ps(first_lanes(count), from);
    if constexpr (sizeof(T) == 8) return _mm512_maskz_loadu_pd(first_lanes(count), from);
  }
  SAMEBITS_INLINE static void store_first(T* to, reg values, index_t count) {
    if constexpr (sizeof(T) == 4) _mm512_mask_storeu_ps(to, first_lanes(count), values);
    if constexpr (sizeof(T) == 8) _mm512_mask_storeu_pd(to, first_lanes(count), values);
  }
#endif

  using floats = typename vector_register<float, Bytes>::type;
  using doubles = typename vector_register<double, Bytes>::type;

  SAMEBITS_INLINE static void widen(floats all, doubles& low, doubles& high) {
    half_floats halves[2];
    if constexpr (Bytes == 16) {
      halves[0] = all;
      halves[1] = __builtin_shufflevector(all, all, 2, 3, 2, 3);
    } else if constexpr (Bytes == 32) {
      halves[0] = __builtin_shufflevector(all, all, 0, 1, 2, 3);
      halves[1] = __builtin_shufflevector(all, all, 4, 5, 6, 7);
    } else {
      halves[0] = __builtin_shufflevector(all, all, 0, 1, 2, 3, 4, 5, 6, 7);
      halves[1] = __builtin_shufflevector(all, all, 8, 9, 10, 11, 12, 13, 14, 15);
    }
    __asm__("vcvtps2pd {%1, %0|%0, %1}" : "=v"(low) : "v"(halves[0]));
    __asm__("vcvtps2pd {%1, %0|%0, %1}" : "=v"(high) : "v"(halves[1]));
  }

  SAMEBITS_INLINE static floats narrow(doubles low, doubles high) {
    half_floats upper;
    __asm__("vcvtpd2ps {%1, %0|%0, %1}" : "=v"(upper) : "v"(high));
#if !defined(__clang__)
    // GCC would clear the top of each half before it joins them. Clang need not, and misprints %t for some registers.
    if constexpr (Bytes == 64) {
      floats all;
      __asm__("vcvtpd2ps {%1, %t0|%t0, %1}" : "=v"(all) : "v"(low));
      __asm__("vinsertf64x4 {$1, %1, %0, %0|%0, %0, %1, 1}" : "+v"(all) : "v"(upper));
      return all;
    }
    if constexpr (Bytes == 32) {
      floats all;
      __asm__("vcvtpd2ps {%1, %x0|%x0, %1}" : "=x"(all) : "x"(low));
      __asm__("vinsertf128 {$1, %1, %0, %0|%0, %0, %1, 1}" : "+x"(all) : "x"(upper));
      return all;
    }
#endif
    half_floats lower;
    __asm__("vcvtpd2ps {%1, %0|%0, %1}" : "=v"(lower) : "v"(low));
    if constexpr (Bytes == 16) {
      return __builtin_shufflevector(lower, upper, 0, 1, 4, 5);
    } else if constexpr (Bytes == 32) {
      return __builtin_shufflevector(lower, upper, 0, 1, 2, 3, 4, 5, 6, 7);
    } else {
      return __builtin_shufflevector(lower, upper, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    }
  }

  SAMEBITS_INLINE static floats low_words(doubles a, doubles b) {
    floats words;
    __asm__("vshufps {$0x88, %2, %1, %0|%0, %1, %2, 0x88}" : "=v"(words) : "v"(a), "v"(b));
    return words;
  }

 private:
  using piece = typename vector_register<T, 16>::type;
  using half_floats = typename vector_register<float, Bytes == 64 ? 32 : 16>::type;

  SAMEBITS_INLINE static piece load_piece(const T* from) {
    piece result;
    __builtin_memcpy(&result, from, sizeof result);
    return result;
  }

  SAMEBITS_INLINE static auto first_lanes(index_t count) {
    return static_cast<decltype(mask::bits)>((1U << count) - 1);
  }
};
// NOLINTEND(bugprone-branch-clone)

}  // namespace samebits::detail::inline SAMEBITS_BUILD

#undef SAMEBITS_OR_MEMORY
#undef SAMEBITS_PACKED
#undef SAMEBITS_THREE_OPERANDS
#undef SAMEBITS_BINARY
#undef SAMEBITS_COMPARE
