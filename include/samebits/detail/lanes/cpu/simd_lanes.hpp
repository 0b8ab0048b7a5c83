// The lane type of the tuned paths: one xsimd batch. See lanes/one_lane.hpp for the operations.
//
// xsimd is allowed loads, stores, broadcasts and integer operations, which are the same in every version. The
// rest is in x86.hpp, neon.hpp and wasm.hpp.
#pragma once

#include <utility>

#include "samebits/detail/lanes/lane_array.hpp"

#if defined(__x86_64__)
#include "samebits/detail/lanes/cpu/own_arch.hpp"
#include "samebits/detail/lanes/cpu/x86.hpp"
#elif defined(__wasm__)
#include "samebits/detail/lanes/cpu/plain_batch.hpp"
#include "samebits/detail/lanes/cpu/wasm.hpp"
#else
#include "samebits/detail/lanes/cpu/neon.hpp"
#include "samebits/detail/lanes/cpu/own_arch.hpp"
#endif

namespace samebits::detail::inline SAMEBITS_BUILD {

template <real T, class Arch>
struct simd_lanes {
  using batch = lane_batch<T, Arch>;
  using integer_batch = lane_batch<bits_of<T>, Arch>;
  using ops = instructions<T, sizeof(batch)>;
  using reg = typename ops::reg;

  using element = T;
  using mask = typename ops::mask;
  static constexpr int width = batch::size;
  static constexpr bool has_fma = ops::has_fma;
  static constexpr bool calls_gates = ops::calls_gates;
  static constexpr int columns_at_once = 16 / sizeof(T);

  reg value;

  SAMEBITS_INLINE static simd_lanes broadcast(T x) { return {(reg)batch(x).data}; }
  SAMEBITS_INLINE static simd_lanes broadcast_bits(bits_of<T> bits) {
    return from_integers(integer_batch(opaque(bits)));
  }
  SAMEBITS_INLINE static simd_lanes zero() { return {reg{}}; }
  SAMEBITS_INLINE static simd_lanes load(const T* from) { return {(reg)batch::load_unaligned(from).data}; }
  SAMEBITS_INLINE void store(T* to) const { batch((typename batch::register_type)value).store_unaligned(to); }

  SAMEBITS_INLINE static simd_lanes load_broadcast(const T* from) {
    if constexpr (ops::has_own_broadcast) {
      return {ops::load_broadcast(from)};
    } else {
      return broadcast(*from);
    }
  }

  SAMEBITS_INLINE static simd_lanes load_repeated(const T* from) {
    if constexpr (sizeof(batch) == 16) {
      return load(from);
    } else {
      return {ops::load_repeated(from)};
    }
  }

  SAMEBITS_INLINE static simd_lanes load_first(const T* from, index_t count) {
    if constexpr (ops::has_masked_moves) {
      return {ops::load_first(from, count)};
    } else {
      if (count == width) return load(from);
      reg result{};
      SAMEBITS_UNROLL
      for (int i = 0; i < width - 1; ++i) {
        if (i >= count) break;
        result[i] = from[i];
      }
      return {result};
    }
  }

  SAMEBITS_INLINE void store_first(T* to, index_t count) const {
    if constexpr (ops::has_masked_moves) {
      ops::store_first(to, value, count);
    } else {
      if (count == width) return store(to);
      SAMEBITS_UNROLL
      for (int i = 0; i < width - 1; ++i) {
        if (i >= count) break;
        to[i] = value[i];
      }
    }
  }

  /// The more columns, the fewer loads and the more shuffles.
  template <int Count, class Line>
  SAMEBITS_INLINE static void load_columns(Line line, simd_lanes* columns) {
    constexpr int n = columns_at_once;
    SAMEBITS_UNROLL
    for (int i = 0; i < Count; ++i) {
      if constexpr (Count == width) {
        columns[i] = load(line(i));
      } else if constexpr (Count == n) {
        columns[i] = {ops::load_pieces([&](int piece) SAMEBITS_INLINE_LAMBDA { return line(i + piece * n); })};
      } else {
        columns[i] = {ops::load_halves(line(i + i / n * n), line(i + i / n * n + n))};
      }
    }
    SAMEBITS_UNROLL
    for (int i = 0; i < Count; i += n) transpose_pieces(columns + i);
    exchange_pieces<n, Count>(columns);
  }

  /// A load for each lane and two shuffles, which is faster than two gather instructions.
  SAMEBITS_INLINE static void gather_pairs(const T* table, simd_lanes index, unsigned index_mask, index_t stride,
                                           simd_lanes& a, simd_lanes& b) {
    static_assert(columns_at_once == 2);
    std::uint64_t places[width];
    __builtin_memcpy(places, &index.value, sizeof places);
    // Through memory: extracting each lane would load the shuffle unit.
    keep_in_memory(places);
    const auto lanes_from = [&](index_t first) SAMEBITS_INLINE_LAMBDA {
      return ops::load_pieces([&](index_t piece) SAMEBITS_INLINE_LAMBDA {
        return table + static_cast<index_t>(places[first + 2 * piece] & index_mask) * stride;
      });
    };
    zip(lanes_from(0), lanes_from(1), a, b);
  }

  /// `finish` or `canonical` of lanes/signs.hpp, where that is one instruction.
  template <bool PositiveZero>
    requires(sizeof(batch) == 64)
  SAMEBITS_INLINE simd_lanes fixed_up() const {
    return {ops::template fixed_up<PositiveZero>(value, broadcast_bits(format<T>::nan).value)};
  }

  SAMEBITS_INLINE T first() const { return value[0]; }
  template <int Distance>
  SAMEBITS_INLINE simd_lanes swapped() const {
    return swapped<Distance>(std::make_integer_sequence<int, width>());
  }

  using self = simd_lanes;
  SAMEBITS_INLINE friend self operator+(self a, self b) { return {ops::plus(a.value, b.value)}; }
  SAMEBITS_INLINE friend self operator-(self a, self b) { return {ops::minus(a.value, b.value)}; }
  SAMEBITS_INLINE friend self operator*(self a, self b) { return {ops::times(a.value, b.value)}; }
  SAMEBITS_INLINE friend self operator/(self a, self b) { return {ops::over(a.value, b.value)}; }
  SAMEBITS_INLINE friend self fused(self a, self b, self c) { return {ops::fused(a.value, b.value, c.value)}; }
  SAMEBITS_INLINE friend self fused_over(self a, self b, self c) {
    return {ops::fused_over(a.value, b.value, c.value)};
  }
  SAMEBITS_INLINE friend self square_root(self a) { return {ops::root(a.value)}; }
  SAMEBITS_INLINE friend self add_bits(self a, self b) { return from_integers(a.integers() + b.integers()); }
  SAMEBITS_INLINE friend self operator&(self a, self b) { return from_integers(a.integers() & b.integers()); }
  SAMEBITS_INLINE friend self operator|(self a, self b) { return from_integers(a.integers() | b.integers()); }
  SAMEBITS_INLINE friend self operator^(self a, self b) { return from_integers(a.integers() ^ b.integers()); }
  SAMEBITS_INLINE friend self shift_to_exponent(self a) {
    return {(reg)((unsigned_reg)a.value << format<T>::fraction_bits)};
  }
  SAMEBITS_INLINE friend self shift_from_exponent(self a) {
    return {(reg)((unsigned_reg)a.value >> format<T>::fraction_bits)};
  }
  SAMEBITS_INLINE friend self wide_product(self a, self b) { return {ops::wide_product(a.value, b.value)}; }
  SAMEBITS_INLINE friend self word_down(self a) { return {(reg)((unsigned_reg)a.value >> 4 * sizeof(T))}; }
  SAMEBITS_INLINE friend self word_up(self a) { return {(reg)((unsigned_reg)a.value << 4 * sizeof(T))}; }
  SAMEBITS_INLINE friend mask unequal(self a, self b) { return ops::unequal(a.value, b.value); }
  SAMEBITS_INLINE friend self smaller(self a, self b) { return {ops::smaller(a.value, b.value)}; }
  SAMEBITS_INLINE friend self larger(self a, self b) { return {ops::larger(a.value, b.value)}; }
  SAMEBITS_INLINE friend mask share_no_bit(self a, self b) { return ops::share_no_bit(a.value, b.value); }
  SAMEBITS_INLINE friend mask is_nan(self a) { return ops::unordered(a.value, a.value); }
  SAMEBITS_INLINE friend mask less(self a, self b) { return ops::less(a.value, b.value); }
  SAMEBITS_INLINE static self select(mask m, self yes, self no) { return {ops::select(m, yes.value, no.value)}; }
  SAMEBITS_INLINE static bool any(mask m) { return ops::any(m); }

 private:
  using unsigned_reg = typename vector_register<bits_of<T>, sizeof(batch)>::type;

  SAMEBITS_INLINE integer_batch integers() const { return (typename integer_batch::register_type)value; }
  SAMEBITS_INLINE static self from_integers(const integer_batch& bits) { return {(reg)bits.data}; }

  template <int Distance, int... Lane>
  SAMEBITS_INLINE self swapped(std::integer_sequence<int, Lane...> /*lanes*/) const {
    return {__builtin_shufflevector(value, value, (Lane ^ Distance)...)};
  }

  /// Transposes `columns_at_once` vectors within each 16 bytes.
  SAMEBITS_INLINE static void transpose_pieces(self* rows) {
    if constexpr (columns_at_once == 2) {
      zip(rows[0].value, rows[1].value, rows[0], rows[1]);
    } else {
      self even[2];
      self odd[2];
      zip(rows[0].value, rows[2].value, even[0], even[1]);
      zip(rows[1].value, rows[3].value, odd[0], odd[1]);
      zip(even[0].value, odd[0].value, rows[0], rows[1]);
      zip(even[1].value, odd[1].value, rows[2], rows[3]);
    }
  }

  /// Transposes the pieces of 16 bytes: each round parts two vectors' even pieces from their odd ones.
  template <int Distance, int Count>
  SAMEBITS_INLINE static void exchange_pieces(self* rows) {
    if constexpr (Distance < Count) {
      SAMEBITS_UNROLL
      for (int i = 0; i < Count; ++i) {
        if ((i & Distance) != 0) continue;
        const reg a = rows[i].value;
        const reg b = rows[i + Distance].value;
        rows[i] = every_other_piece<0>(a, b, std::make_integer_sequence<int, width>());
        rows[i + Distance] = every_other_piece<1>(a, b, std::make_integer_sequence<int, width>());
      }
      exchange_pieces<2 * Distance, Count>(rows);
    }
  }

  template <int First, int... Lane>
  SAMEBITS_INLINE static self every_other_piece(reg a, reg b, std::integer_sequence<int, Lane...> /*lanes*/) {
    return {__builtin_shufflevector(a, b, (Lane + (Lane / columns_at_once + First) * columns_at_once)...)};
  }

  SAMEBITS_INLINE static void zip(reg a, reg b, self& low, self& high) {
    low = {ops::zip_low(a, b)};
    high = {ops::zip_high(a, b)};
  }
};

template <class Arch>
SAMEBITS_INLINE lane_array<simd_lanes<double, Arch>, 2> widen(simd_lanes<float, Arch> a) {
  lane_array<simd_lanes<double, Arch>, 2> result;
  simd_lanes<float, Arch>::ops::widen(a.value, result.part[0].value, result.part[1].value);
  return result;
}

template <class Arch>
SAMEBITS_INLINE simd_lanes<float, Arch> narrow(const lane_array<simd_lanes<double, Arch>, 2>& a) {
  return {simd_lanes<float, Arch>::ops::narrow(a.part[0].value, a.part[1].value)};
}

template <class Arch>
SAMEBITS_INLINE simd_lanes<float, Arch> low_words(const lane_array<simd_lanes<double, Arch>, 2>& a) {
  return {simd_lanes<float, Arch>::ops::low_words(a.part[0].value, a.part[1].value)};
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD
