// Choosing an ISA from those that are compiled in and that the CPU supports.
#pragma once

#include <cstdlib>
#include <cstring>

#include "samebits/detail/base/error.hpp"
#include "samebits/detail/dispatch/available.hpp"
#include "samebits/detail/dispatch/detect.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

#if defined(SAMEBITS_DISPATCH)
inline constexpr unsigned wide_x86_isas = SAMEBITS_HAS_FMA128 * (bit_of(isa::avx2) | bit_of(isa::avx512));
#else
inline constexpr unsigned wide_x86_isas =
    SAMEBITS_HAS_AVX2 * bit_of(isa::avx2) | SAMEBITS_HAS_AVX512 * bit_of(isa::avx512);
#endif
inline constexpr unsigned compiled_isas = bit_of(isa::portable) | SAMEBITS_HAS_FMA128 * bit_of(isa::fma128) |
                                          wide_x86_isas | SAMEBITS_HAS_NEON * bit_of(isa::neon) |
                                          SAMEBITS_HAS_WASM128 * bit_of(isa::wasm128);

inline bool is_usable(isa target) { return (compiled_isas & supported_isas() & bit_of(target)) != 0; }

__attribute__((noinline)) inline isa best_isa() {
  for (const isa target : all_isas) {
    if (is_usable(target)) return target;
  }
  return isa::portable;
}

/// `source` is where the choice came from.
__attribute__((noinline)) inline isa require_usable(isa target, const char* source) {
  if ((supported_isas() & bit_of(target)) == 0) {
    refuse("context", "%s is %s, which this CPU or its operating system does not support; the best usable ISA is %s",
           source, name(target), name(best_isa()));
  }
  if (!is_usable(target)) {
    refuse("context", "%s is %s, which this file's compiler flags do not allow: add them, or link samebits::dispatch",
           source, name(target));
  }
  return target;
}

SAMEBITS_COLD inline isa isa_from_environment() {
  const char* const text = std::getenv("SAMEBITS_ISA");  // NOLINT(concurrency-mt-unsafe): we never set it.
  if (text == nullptr || *text == '\0') return best_isa();
  for (const isa target : all_isas) {
    if (std::strcmp(text, name(target)) == 0) return require_usable(target, "SAMEBITS_ISA");
  }
  refuse("context", "SAMEBITS_ISA is \"%.64s\", but must be avx512, avx2, fma128, neon, wasm128 or portable", text);
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD
