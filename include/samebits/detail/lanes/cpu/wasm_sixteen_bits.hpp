// Moving 16-bit values to and from the float registers of WebAssembly, which has no instruction for float16.
#pragma once

#include "samebits/detail/lanes/cpu/wasm.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

template <int Bytes>
struct sixteen_bit_instructions {
  static_assert(Bytes == 16);
  using floats = typename vector_register<float, Bytes>::type;
  using words = typename vector_register<std::uint32_t, Bytes>::type;

  /// The lower half of each lane is 0.
  SAMEBITS_INLINE static floats load_upper_halves(const void* from) { return (floats)(load(from) << 16); }
  SAMEBITS_INLINE static floats load_float16(const void* from) { return from_float16(load(from)); }

  SAMEBITS_INLINE static void store_upper_halves(words lanes, void* to) { store(lanes >> 16, to); }

  /// Its NaNs are the contract's.
  SAMEBITS_INLINE static void store_float16(floats values, void* to) {
    const words size = (words)values & format<float>::magnitude;
    const words normal = (size - rebias + 0xfff + (size >> 13 & 1)) >> 13;
    // Adding a half rounds to the unit of the subnormals.
    const words subnormal = (words)ops::plus((floats)size, floats{0.5F, 0.5F, 0.5F, 0.5F}) - 0x3f000000;
    words narrowed = size < rebias + (1U << 23) ? subnormal : normal;
    narrowed = narrowed > 0x7c00 ? 0x7c00 + words{} : narrowed;
    narrowed = size > format<float>::infinity ? 0x7e00 + words{} : narrowed;
    store(narrowed | ((words)values >> 16 & 0x8000), to);
  }

  /// The float16 values in the lower and in the upper half of each lane.
  SAMEBITS_INLINE static void part_float16(words pairs, floats& lower, floats& upper) {
    lower = from_float16(pairs & 0xffff);
    upper = from_float16(pairs >> 16);
  }

 private:
  using ops = instructions<float, Bytes>;
  /// The difference of the two formats' biases, in a float's exponent field.
  static constexpr std::uint32_t rebias = 112U << 23;

  SAMEBITS_INLINE static words load(const void* from) { return (words)wasm_u32x4_load16x4(from); }

  SAMEBITS_INLINE static void store(words halves, void* to) {
    wasm_v128_store64_lane(to, wasm_u16x8_narrow_i32x4((v128_t)halves, (v128_t)halves), 0);
  }

  SAMEBITS_INLINE static floats from_float16(words halves) {
    const words size = (halves & 0x7fff) << 13;
    // A subnormal is the difference of two normal numbers, since arithmetic on subnormals may be slow.
    const words least_normal = rebias + (1U << 23) + words{};
    const auto subnormal = (words)ops::minus((floats)(size + least_normal), (floats)least_normal);
    const words finite = size < 1U << 23 ? subnormal : size + rebias;
    return (floats)((size >= 0x7c00U << 13 ? size | format<float>::infinity : finite) | (halves & 0x8000) << 16);
  }
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD
