// An xsimd architecture with this file's flags in its name.
//
// xsimd 8 does not force inlining. Its batch<float, avx2> from a file built with -mavx512f would be merged with
// the one from a file built with -mavx2: see base/build_name.hpp.
#pragma once

// Windows defines these as macros, and xsimd uses them as names.
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max
#include <xsimd/xsimd.hpp>
#pragma pop_macro("min")
#pragma pop_macro("max")

#include "samebits/detail/base/build_name.hpp"

#if !defined(__x86_64__)

namespace samebits::detail::inline SAMEBITS_BUILD {

/// NEON is the same under any flags, and xsimd 8 does not let its tag be derived from.
template <class Arch>
using own_arch = Arch;

}  // namespace samebits::detail::inline SAMEBITS_BUILD

#else

namespace samebits::detail::inline SAMEBITS_BUILD {

template <class Arch>
struct own_arch : Arch {};

}  // namespace samebits::detail::inline SAMEBITS_BUILD

namespace xsimd::types {

template <class T, class Arch>
struct simd_register<T, samebits::detail::own_arch<Arch>> {
  using register_type = typename simd_register<T, Arch>::register_type;
  register_type data;
  SAMEBITS_INLINE operator register_type() const noexcept { return data; }
};

template <class T, class Arch>
struct has_simd_register<T, samebits::detail::own_arch<Arch>> : has_simd_register<T, Arch> {};

}  // namespace xsimd::types

#endif

namespace samebits::detail::inline SAMEBITS_BUILD {

template <class T, class Arch>
using lane_batch = xsimd::batch<T, own_arch<Arch>>;

}  // namespace samebits::detail::inline SAMEBITS_BUILD
