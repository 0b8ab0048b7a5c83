// What kernels are instantiated for: a lane type and its tiles. An ISA is here if this file's flags allow it.
#pragma once

#include "samebits/detail/dispatch/available.hpp"
#include "samebits/detail/lanes/one_lane.hpp"
#include "samebits/detail/lanes/stored_lanes.hpp"
#include "samebits/detail/runtime/tuning.hpp"

// The portable sources of samebits::dispatch would spend half of their time on reading xsimd.
#if SAMEBITS_HAS_SIMD && !defined(SAMEBITS_PORTABLE_ALONE)
#include "samebits/detail/lanes/cpu/simd_lanes.hpp"
#include "samebits/detail/lanes/cpu/simd_sixteen_bits.hpp"
#if SAMEBITS_HAS_AVX512
#include "samebits/detail/lanes/cpu/half_width_lanes.hpp"
#endif
#endif

namespace samebits::detail::inline SAMEBITS_BUILD {

template <isa Isa>
struct cpu_target;

template <>
struct cpu_target<isa::portable> {
  template <real T>
  using lanes = one_lane<T>;
  static constexpr tile_shapes tiles = SAMEBITS_HAS_SIMD ? single_row_tiles : tiles_for(isa::portable);
};

#if SAMEBITS_HAS_SIMD && !defined(SAMEBITS_PORTABLE_ALONE)
template <isa Isa, class Arch>
struct simd_target {
  template <real T>
  using lanes = simd_lanes<T, Arch>;
  static constexpr tile_shapes tiles = Isa == isa::fma128 && SAMEBITS_HAS_AVX2 ? single_row_tiles : tiles_for(Isa);
};

#if SAMEBITS_HAS_FMA128
template <>
struct cpu_target<isa::fma128> : simd_target<isa::fma128, xsimd::sse2> {};
#endif
#if SAMEBITS_HAS_AVX2
template <>
struct cpu_target<isa::avx2> : simd_target<isa::avx2, xsimd::avx2> {};
#endif
#if SAMEBITS_HAS_AVX512
template <>
struct cpu_target<isa::avx512> : simd_target<isa::avx512, xsimd::avx512f> {
  using half_width_floats = eight_floats;
};
#endif
#if SAMEBITS_HAS_NEON
template <>
struct cpu_target<isa::neon> : simd_target<isa::neon, xsimd::neon64> {};
#endif
#if SAMEBITS_HAS_WASM128
template <>
struct cpu_target<isa::wasm128> : simd_target<isa::wasm128, wasm_arch> {};
#endif
#endif

/// An ISA that is never the default, or whose time goes to a software FMA, has one kernel where the others have one for
/// each shape. That more than halves the time to compile a file.
template <class Target>
inline constexpr bool has_one_kernel_shape = Target::tiles.rows == 1;

template <class Target, class T>
using lanes_of = typename Target::template lanes<T>;

/// Each file of kernels specialises this with `static constexpr Kernels table`.
template <class Kernels, class Target>
struct implementation;

}  // namespace samebits::detail::inline SAMEBITS_BUILD
