// Moving values between the lanes of a register, and reading a mask as an integer. Nothing here rounds.
#pragma once

#include <type_traits>
#include <utility>

#if defined(__AVX2__)
#include <immintrin.h>
#endif

#include "samebits/detail/lanes/one_lane.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

/// It has a name, since Clang 14 cannot mangle the expression itself.
template <class V>
concept one_register = requires { typename V::reg; };

/// `V` if it is one SIMD register, and otherwise a single lane. The functions below take these.
template <class V>
using register_lanes = std::conditional_t<one_register<V>, V, one_lane<typename V::element>>;

/// Bit `i` is lane `i` of the mask.
template <class V>
SAMEBITS_INLINE unsigned lane_bits(typename V::mask m) {
  if constexpr (V::width == 1) {
    return m ? 1 : 0;
  } else {
    return V::ops::lane_bits(m);
  }
}

template <class Source, class V, int... Lane>
SAMEBITS_INLINE V shuffled_lanes(V a, V b, std::integer_sequence<int, Lane...> /*lanes*/) {
  return {__builtin_shufflevector(a.value, b.value, Source()(Lane)...)};
}

/// Lane `i` is that of `set` if `i` has the bit, and otherwise that of `clear`.
template <int Bit, class V>
SAMEBITS_INLINE V blend_by_lane(V clear, V set) {
  using source = decltype([](int lane) { return (lane & Bit) == 0 ? lane : V::width + lane; });
  return shuffled_lanes<source>(clear, set, std::make_integer_sequence<int, V::width>());
}

/// The first or the second half of a[0], b[0], a[1], b[1], ...
template <int Half, class V>
SAMEBITS_INLINE V interleaved(V a, V b) {
  using source = decltype([](int lane) { return Half * V::width / 2 + lane / 2 + lane % 2 * V::width; });
  return shuffled_lanes<source>(a, b, std::make_integer_sequence<int, V::width>());
}

/// Each 16 bytes are filled with their own lane number `Lane`.
template <int Lane, class V>
SAMEBITS_INLINE V repeated_in_pieces(V a) {
  using source = decltype([](int lane) { return lane - lane % V::columns_at_once + Lane; });
  return shuffled_lanes<source>(a, a, std::make_integer_sequence<int, V::width>());
}

/// Whether `marked_first` takes `V`. Registers of 16 bytes would gain too little.
template <class V>
inline constexpr bool moves_marked_lanes = V::width == 1 || sizeof(V) >= 32;

/// For each set of marks among eight lanes, the marked lanes and then the others.
struct marked_first_orders {
  constexpr marked_first_orders() {
    for (unsigned marks = 0; marks < 256; ++marks) {
      int place = 0;
      for (unsigned i = 0; i < 16; ++i) {
        if ((marks >> i % 8 & 1) != i / 8) lanes[marks][place++] = static_cast<unsigned char>(i % 8);
      }
    }
  }
  alignas(8) unsigned char lanes[256][8] = {};
};

/// The lanes of the mask, and then the others, each in any order.
template <class V>
SAMEBITS_INLINE V marked_first(V v, [[maybe_unused]] typename V::mask m) {
  static_assert(moves_marked_lanes<V>);
#if defined(__AVX2__)
  if constexpr (V::width > 1) {
    using reg = typename V::reg;
    static constexpr marked_first_orders orders;
    [[maybe_unused]] const auto order = [](unsigned marks) SAMEBITS_INLINE_LAMBDA {
      return _mm_loadl_epi64(reinterpret_cast<const __m128i*>(orders.lanes[marks]));
    };
    if constexpr (sizeof(V) == 32) {
      // A double moves as two floats with the same mark.
      const auto marks = static_cast<unsigned>(_mm256_movemask_ps((__m256)m.bits));
      v = {(reg)_mm256_permutevar8x32_ps((__m256)v.value, _mm256_cvtepu8_epi32(order(marks)))};
    }
#if defined(__AVX512F__)
    // The forms with a full mask, since GCC 12 warns of an undefined operand in the plain ones.
    if constexpr (sizeof(V) == 64 && V::width == 8)
      v = {_mm512_maskz_permutexvar_pd(0xff, _mm512_maskz_cvtepu8_epi64(0xff, order(m.bits)), v.value)};
    if constexpr (V::width == 16) {
      const V others = {_mm512_mask_compress_ps(v.value, static_cast<__mmask16>(~m.bits), v.value)};
      v = {_mm512_mask_compress_ps(others.template swapped<15>().value, m.bits, v.value)};
    }
#endif
  }
#endif
  return v;
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD
