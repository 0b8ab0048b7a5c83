// Finding an operation's kernels for an ISA.
#pragma once

#include "samebits/detail/base/bits.hpp"
#include "samebits/detail/dispatch/choose.hpp"
#include "samebits/detail/dispatch/families.hpp"

#if !defined(SAMEBITS_DISPATCH)
#include "samebits/detail/dispatch/targets.hpp"
#endif

namespace samebits::detail {

/// Defined by the sources of samebits::dispatch: see SAMEBITS_TABLE below.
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
  static_assert(is_built<family_of<Kernels>::value>,
                "samebits: this call's family is not in the CMake setting SAMEBITS_FAMILIES");
  // In the order of the enumerators.
  static constexpr const Kernels* tables[] = {
      compiled_kernels<Kernels, isa::portable>(), compiled_kernels<Kernels, isa::fma128>(),
      compiled_kernels<Kernels, isa::avx2>(),     compiled_kernels<Kernels, isa::avx512>(),
      compiled_kernels<Kernels, isa::neon>(),     compiled_kernels<Kernels, isa::wasm128>()};
  const Kernels* table = tables[static_cast<int>(target)];
  if (__builtin_expect(table == nullptr, 0)) table = tables[static_cast<int>(best_isa())];
  return *opaque(table);
}

}  // namespace SAMEBITS_BUILD

// A source of samebits::dispatch defines SAMEBITS_PREBUILT_ISA, and includes one family's tables.hpp.
#if defined(SAMEBITS_PREBUILT_ISA)
// Tests put another lane type in an ISA's place.
#if !defined(SAMEBITS_PREBUILT_TARGET)
#define SAMEBITS_PREBUILT_TARGET cpu_target<isa::SAMEBITS_PREBUILT_ISA>
#endif

// Constant data, so no code with this ISA's flags runs at start-up.
template <class Kernels, isa Isa>
constinit const Kernels prebuilt<Kernels, Isa>::table = implementation<Kernels, SAMEBITS_PREBUILT_TARGET>::table;

#define SAMEBITS_PREBUILD(...) template struct prebuilt<__VA_ARGS__, isa::SAMEBITS_PREBUILT_ISA>;
#else
#define SAMEBITS_PREBUILD(...)
#endif

/// Declares `Kernels<bfloat16>` and `Kernels<float16>` as SAMEBITS_TABLE does.
#define SAMEBITS_SIXTEEN_BIT_TABLE(home, Kernels) \
  SAMEBITS_PREBUILD(Kernels<bfloat16>)            \
  SAMEBITS_PREBUILD(Kernels<float16>)             \
  template <class H>                              \
  struct family_of<Kernels<H>> {                  \
    static constexpr family value = family::home; \
  };

/// Declares `Kernels<T, ...>` for both types as a table of a family, and in a source of samebits::dispatch, defines it.
#define SAMEBITS_TABLE(home, Kernels, ...)                      \
  SAMEBITS_PREBUILD(Kernels<float __VA_OPT__(, ) __VA_ARGS__>)  \
  SAMEBITS_PREBUILD(Kernels<double __VA_OPT__(, ) __VA_ARGS__>) \
  template <class T>                                            \
  struct family_of<Kernels<T __VA_OPT__(, ) __VA_ARGS__>> {     \
    static constexpr family value = family::home;               \
  };

}  // namespace samebits::detail
