// 16-bit values, widened and narrowed in registers. See lanes/stored_lanes.hpp for the operations.
#pragma once

#include "samebits/detail/lanes/cpu/simd_lanes.hpp"
#include "samebits/detail/lanes/stored_lanes.hpp"

#if defined(__x86_64__)
#include "samebits/detail/lanes/cpu/x86_sixteen_bits.hpp"
#elif defined(__wasm__)
#include "samebits/detail/lanes/cpu/wasm_sixteen_bits.hpp"
#else
#include "samebits/detail/lanes/cpu/neon_sixteen_bits.hpp"
#endif

namespace samebits::detail::inline SAMEBITS_BUILD {

template <class Arch, sixteen_bit H>
struct stored_lanes<simd_lanes<float, Arch>, H> {
  using V = simd_lanes<float, Arch>;

  SAMEBITS_INLINE static V load(const H* from) {
    if constexpr (is_bfloat16) {
      return {ops::load_upper_halves(from)};
    } else {
      return {ops::load_float16(from)};
    }
  }

  SAMEBITS_INLINE static void store(V values, H* to) {
    // The contract's NaN narrows to that of either type.
    const auto tidy = canonical(values).value;
    if constexpr (is_bfloat16) {
      // Just under a half is added, and a whole half to an odd number. A carry runs on into the exponent.
      const auto bits = (words)tidy;
      ops::store_upper_halves(bits + 0x7fff + (bits >> 16 & 1), to);
    } else {
      ops::store_float16(tidy, to);
    }
  }

  template <int Count, class Line>
  SAMEBITS_INLINE static void load_columns(Line line, V* pairs) {
    V::template load_columns<Count>(
        [&](int lane) SAMEBITS_INLINE_LAMBDA { return reinterpret_cast<const float*>(line(lane)); }, pairs);
  }

  SAMEBITS_INLINE static void part(V pairs, V* columns) {
    const auto both = (words)pairs.value;
    if constexpr (is_bfloat16) {
      columns[0] = {(typename V::reg)(both << 16)};
      columns[1] = {(typename V::reg)(both & 0xffff0000)};
    } else {
      ops::part_float16(both, columns[0].value, columns[1].value);
    }
  }

 private:
  using ops = sixteen_bit_instructions<sizeof(typename V::reg)>;
  using words = typename ops::words;
  static constexpr bool is_bfloat16 = std::same_as<H, bfloat16>;
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD
