// The instruction sets that kernels exist for.
#pragma once

#include "samebits/detail/base/config.hpp"

namespace samebits {

/// The choice changes the speed, and never a bit.
enum class isa : unsigned char {
  portable,  ///< Any IEEE 754 machine.
  fma128,    ///< x86-64 with FMA, in 128-bit vectors. Needs no compiler flag.
  avx2,      ///< x86-64 with AVX2 and FMA.
  avx512,    ///< x86-64 with AVX-512 F, DQ, BW and VL.
  neon,      ///< 64-bit Arm.
  wasm128,   ///< WebAssembly with 128-bit SIMD.
};

/// The enumerator's text, as the environment variable SAMEBITS_ISA spells it.
SAMEBITS_INLINE constexpr const char* name(isa target) {
  switch (target) {
    case isa::portable: return "portable";
    case isa::fma128: return "fma128";
    case isa::avx2: return "avx2";
    case isa::avx512: return "avx512";
    case isa::neon: return "neon";
    case isa::wasm128: return "wasm128";
  }
  return "unknown";
}

}  // namespace samebits
