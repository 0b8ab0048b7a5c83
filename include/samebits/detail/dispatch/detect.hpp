// Which ISAs this CPU and its operating system can run.
#pragma once

#include "samebits/detail/base/bits.hpp"
#include "samebits/detail/base/isa.hpp"
#include "samebits/detail/runtime/system/machine.hpp"

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace samebits::detail::inline SAMEBITS_BUILD {

/// Best first.
inline constexpr isa all_isas[] = {isa::avx512, isa::avx2, isa::neon, isa::wasm128, isa::fma128, isa::portable};

/// A set of ISAs is a bit for each.
SAMEBITS_INLINE constexpr unsigned bit_of(isa target) {
  return target <= isa::wasm128 ? 1U << static_cast<unsigned>(target) : 0;
}

#if defined(__wasm_relaxed_simd__)
/// An engine chooses once whether it does. Unfused, (1 + e)^2 loses the e^2.
inline bool relaxed_multiply_add_fuses() {
  using floats = float __attribute__((vector_size(16)));
  using doubles = double __attribute__((vector_size(16)));
  const floats narrow = opaque(floats{1 + 0x1p-20F});
  const doubles wide = opaque(doubles{1 + 0x1p-40});
  return to_bits(__builtin_wasm_relaxed_madd_f32x4(narrow, narrow, opaque(floats{-1 - 0x1p-19F}))[0]) ==
             to_bits(0x1p-40F) &&
         to_bits(__builtin_wasm_relaxed_madd_f64x2(wide, wide, opaque(doubles{-1 - 0x1p-39}))[0]) == to_bits(0x1p-80);
}
#endif

inline unsigned detect_isas() {
  unsigned found = bit_of(isa::portable);
#if defined(__x86_64__)
  unsigned eax = 0;
  unsigned ebx = 0;
  unsigned ecx = 0;
  unsigned edx = 0;
  constexpr unsigned fma = bit_FMA | bit_F16C | bit_AVX | bit_OSXSAVE;
  if (__get_cpuid(1, &eax, &ebx, &ecx, &edx) == 0 || (ecx & fma) != fma) return found;

  // The CPU may have registers that the operating system does not save. XCR0 lists those that it does.
  constexpr unsigned ymm_state = 0x06;
  constexpr unsigned zmm_state = 0xe6;
  unsigned saved = 0;
  __asm__ volatile("xgetbv" : "=a"(saved), "=d"(edx) : "c"(0));
  if ((saved & ymm_state) != ymm_state) return found;
  found |= bit_of(isa::fma128);

  if (__get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) == 0 || (ebx & bit_AVX2) == 0) return found;
  found |= bit_of(isa::avx2);

  constexpr unsigned avx512 =
      bit_AVX512F | bit_AVX512CD | bit_AVX512DQ | bit_AVX512BW | static_cast<unsigned>(bit_AVX512VL);
  if ((ebx & avx512) == avx512 && ((saved & zmm_state) == zmm_state || saves_avx512_on_demand()))
    found |= bit_of(isa::avx512);
#elif defined(__aarch64__)
  found |= bit_of(isa::neon);
#elif defined(__wasm_relaxed_simd__)
  if (relaxed_multiply_add_fuses()) found |= bit_of(isa::wasm128);
#elif defined(__wasm__)
  found |= bit_of(isa::wasm128);
#endif
  return found;
}

inline unsigned supported_isas() {
  static const unsigned found = detect_isas();
  return found;
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD
