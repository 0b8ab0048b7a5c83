// Looking up floats in a table that registers hold, and the steps around that which each width does in its own way.
#pragma once

#include "samebits/detail/lanes/cpu/permutes.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

template <class V>
concept looks_up_floats = requires { typename V::reg; } && sizeof(V) >= 32 && sizeof(typename V::element) == 4;

/// The entries that one instruction chooses among.
template <class V>
inline constexpr int table_length = sizeof(V) == 64 ? 32 : 8;

// Clang rejects another processor's assembly even in a template that is never used.
#if defined(__AVX2__)
/// For each lane, the entry that the low bits of `index` name.
template <looks_up_floats V>
SAMEBITS_INLINE V looked_up(const float* table, V index) {
#if defined(__AVX512F__)
  if constexpr (sizeof(V) == 64)
    return {_mm512_permutex2var_ps(V::load(table).value, (__m512i)index.value, V::load(table + 16).value)};
#endif
  if constexpr (sizeof(V) == 32) return {_mm256_permutevar8x32_ps(V::load(table).value, (__m256i)index.value)};
}

/// x * 2^floor(exponent), where that is normal. The low bits of `index` count the exponent in entries of a table.
template <looks_up_floats V>
SAMEBITS_INLINE V scaled_by_floor(V x, [[maybe_unused]] V exponent, [[maybe_unused]] V index) {
#if defined(__AVX512F__)
  if constexpr (sizeof(V) == 64) __asm__("vscalefps {%1, %0, %0|%0, %0, %1}" : "+v"(x.value) : "v"(exponent.value));
#endif
  if constexpr (sizeof(V) == 32)
    x = add_bits(x, shift_to_exponent(V{(__m256)_mm256_srli_epi32((__m256i)index.value, 3)}));
  return x;
}

template <looks_up_floats V>
SAMEBITS_INLINE bool any_of_either(typename V::mask a, typename V::mask b) {
#if defined(__AVX512F__)
  if constexpr (sizeof(V) == 64) {
    bool none;
    __asm__("kortestw %1, %2" : "=@ccz"(none) : "k"(a.bits), "k"(b.bits));
    return !none;
  }
#endif
  if constexpr (sizeof(V) == 32) return V::any({(V{a.bits} | V{b.bits}).value});
}

/// Whether a lane of either is NaN, or larger in magnitude than the limit.
template <looks_up_floats V>
SAMEBITS_INLINE bool any_beyond(V a, V b, V limit) {
#if defined(__AVX512F__)
  if constexpr (sizeof(V) == 64) {
    V largest = a;
    __asm__("vrangeps {$11, %1, %0, %0|%0, %0, %1, 11}" : "+v"(largest.value) : "v"(b.value));
    return any_of_either<V>(less(limit, largest), V::ops::unordered(a.value, b.value));
  }
#endif
  if constexpr (sizeof(V) == 32) {
    const __m256i largest = _mm256_max_epi32((__m256i)magnitude(a).value, (__m256i)magnitude(b).value);
    return V::any({(__m256)_mm256_cmpgt_epi32(largest, (__m256i)limit.value)});
  }
}
#endif

}  // namespace samebits::detail::inline SAMEBITS_BUILD
