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
struct prebuilt {
  static const Kernels table;
};

inline namespace SAMEBITS_BUILD {

/// Null if the ISA is not compiled in.
template <class Kernels, isa Isa>
constexpr const Kernels* compiled_kernels() {
  if constexpr ((compiled_isas & bit_of(Isa)) == 0) {
    return nullptr;
  } else {
#if defined(SAMEBITS_DISPATCH)
#if defined(__clang__)
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wundefined-var-template"
#endif
    return &prebuilt<Kernels, Isa>::table;
#if defined(__clang__)
#pragma clang diagnostic pop
#endif
#else
    return &implementation<Kernels, cpu_target<Isa>>::table;
#endif
  }
}

/// A context made in a file with other flags may name an ISA that this one lacks. Any other gives the same bits.
///
/// The table is opaque, so that no kernel is inlined across an fp_mode_guard.
template <class Kernels>
SAMEBITS_INLINE const Kernels& kernels_for(isa target) {
  // In the order of the enumerators.
  static constexpr const Kernels* tables[] = {
      compiled_kernels<Kernels, isa::portable>(), compiled_kernels<Kernels, isa::fma128>(),
      compiled_kernels<Kernels, isa::avx2>(), compiled_kernels<Kernels, isa::avx512>(),
      compiled_kernels<Kernels, isa::neon>()};
  const Kernels* table = tables[static_cast<int>(target)];
  if (__builtin_expect(table == nullptr, 0)) table = tables[static_cast<int>(best_isa())];
  return *opaque(table);
}

}  // namespace SAMEBITS_BUILD
}  // namespace samebits::detail
