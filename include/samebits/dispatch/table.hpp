// Finding an operation's kernels for an ISA.
#pragma once

#include "samebits/core/bits.hpp"
#include "samebits/dispatch/choose.hpp"

#if !defined(SAMEBITS_DISPATCH)
#include "samebits/cpu/targets.hpp"
#endif

namespace samebits::detail {

/// Defined by the sources of samebits::dispatch: see prebuilt.hpp.
template <class Kernels, isa Isa>
const Kernels* prebuilt_kernels();

inline namespace SAMEBITS_BUILD {

/// Null if the ISA is not compiled in.
template <class Kernels, isa Isa>
SAMEBITS_INLINE const Kernels* compiled_kernels() {
  if constexpr ((compiled_isas & bit_of(Isa)) == 0) {
    return nullptr;
  } else {
#if defined(SAMEBITS_DISPATCH)
    return prebuilt_kernels<Kernels, Isa>();
#else
    return &implementation<Kernels, cpu_target<Isa>>::table;
#endif
  }
}

/// A context made in a file with other flags may name an ISA that this one lacks. Any other gives the same bits.
///
/// The table is opaque, so that no kernel is inlined across an fp_mode_guard.
template <class Kernels>
const Kernels& kernels_for(isa target) {
  if ((compiled_isas & bit_of(target)) == 0) target = best_isa();
  switch (target) {
    case isa::avx512: return *opaque(compiled_kernels<Kernels, isa::avx512>());
    case isa::avx2: return *opaque(compiled_kernels<Kernels, isa::avx2>());
    case isa::fma128: return *opaque(compiled_kernels<Kernels, isa::fma128>());
    case isa::neon: return *opaque(compiled_kernels<Kernels, isa::neon>());
    case isa::portable: break;
  }
  return *opaque(compiled_kernels<Kernels, isa::portable>());
}

}  // namespace SAMEBITS_BUILD
}  // namespace samebits::detail
