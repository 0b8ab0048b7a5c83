// Cutting doubles into the limbs of an exact gradient, and rounding those, a tile at a time.
//
// Digits are integers. They travel in double lanes, and adding 1.5 * 2^52 converts either way.
#pragma once

#include "samebits/detail/dispatch/targets.hpp"
#include "samebits/detail/lanes/cpu/across_lanes.hpp"
#include "samebits/detail/lanes/cpu/array_loops.hpp"
#include "samebits/detail/lanes/error_free.hpp"
#include "samebits/detail/training/cpu/exact_interface.hpp"
#include "samebits/detail/training/formula/limb_grid.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

template <class T, class Target>
struct implementation<limb_kernels<T>, Target> {
  using V = lanes_of<Target, T>;
  using D = lanes_of<Target, double>;
  using wide = decltype(widen(V{}));
  using grid = limb_grid<T>;
  static constexpr std::uint64_t shifter = 0x4338000000000000;

  template <class L>
  SAMEBITS_INLINE static L load_digits(const std::int64_t* from) {
    L digits;
    __builtin_memcpy(&digits, from, sizeof digits);
    return digits;
  }

  SAMEBITS_INLINE static void store_digits(D digits, std::int64_t* to) { __builtin_memcpy(to, &digits, sizeof digits); }

  /// Notes digits, and tells whether any was overfull, in any floating-point mode.
  template <class L>
  struct bound_watch {
    L seen = L::zero();

    SAMEBITS_INLINE void see(const L& digits) { seen = seen | add_bits(digits, L::broadcast_bits(digit_bound)); }
    SAMEBITS_INLINE bool has_found() const {
      const auto fits = share_no_bit(seen, L::broadcast_bits(~std::uint64_t{2 * digit_bound - 1}));
      return L::any(less(L::zero(), L::select(fits, L::zero(), L::broadcast(1))));
    }
  };

  static void widen_terms(const T* x, const T* y, index_t count, double* terms) {
    for_each_vector<V>(count, [&](index_t i, auto load) SAMEBITS_INLINE_LAMBDA {
      (y == nullptr ? widen(load(x)) : widen(load(x)) * widen(load(y))).store(terms + i);
    });
  }

  struct cutter {
    std::int64_t* planes;
    unsigned written = 0;
    alignas(line_bytes) double rest[limb_tile];

    /// The plane, which is cleared at its first use.
    SAMEBITS_INLINE std::int64_t* open(int limb) {
      std::int64_t* const plane = planes + limb * limb_tile;
      if ((written >> limb & 1) == 0) {
        SAMEBITS_UNROLL_BY(8)
        for (index_t j = 0; j < limb_tile; j += D::width) store_digits(D::zero(), plane + j);
      }
      written |= 1U << limb;
      return plane;
    }

    /// The greatest magnitude, or NaN if a value is not finite.
    SAMEBITS_INLINE static double largest_of(const double* values) {
      D largest = D::zero();
      D nans = D::zero();
      SAMEBITS_UNROLL_BY(8)
      for (index_t j = 0; j < limb_tile; j += D::width) {
        const D value = D::load(values + j);
        largest = larger(magnitude(value), largest);
        nans = nans | value * D::zero();
      }
      if (D::any(is_nan(nans))) return from_bits<double>(format<double>::nan);
      return across_lanes(largest, [](D a, D b) SAMEBITS_INLINE_LAMBDA { return larger(a, b); });
    }

    /// Leaves the finite values in `rest`.
    __attribute__((noinline)) void count_specials(const double* values) {
      std::int64_t* const positive = open(grid::positive_infinities);
      std::int64_t* const negative = open(grid::negative_infinities);
      for (index_t j = 0; j < limb_tile; ++j) {
        const double value = values[j];
        const bool is_special = !is_finite_value(value);
        positive[j] |= is_special && (is_nan_value(value) || !is_negative(value)) ? 1 : 0;
        negative[j] |= is_special && (is_nan_value(value) || is_negative(value)) ? 1 : 0;
        rest[j] = is_special ? 0 : value;
      }
    }

    /// Leaves in `rest` what is too small for this limb. Returns whether there is any.
    SAMEBITS_INLINE bool take_digits(const double* values, int limb) {
      std::int64_t* const plane = open(limb);
      const double anchor = anchor_for_unit(grid::exponent_of(limb));
      const D anchors = D::broadcast(anchor);
      const D back = D::broadcast_bits(-to_bits(anchor));
      D left = D::zero();
      SAMEBITS_UNROLL_BY(8)
      for (index_t j = 0; j < limb_tile; j += D::width) {
        const D value = D::load(values + j);
        const D shifted = value + anchors;
        const D low = value - (shifted - anchors);
        store_digits(add_bits(load_digits<D>(plane + j), add_bits(shifted, back)), plane + j);
        low.store(rest + j);
        left = left | low;
      }
      return D::any(unequal(left, D::zero()));
    }

    SAMEBITS_INLINE void add(const double* values) {
      double largest = largest_of(values);
      if (is_nan_value(largest)) {
        count_specials(values);
        largest = largest_of(values = rest);
      }
      if (is_zero(largest)) return;
      // The top digit may take two bits more than the others, which often spares a plane.
      int limb = (exponent_above(largest) - 3 - grid::least_exponent) / digit_bits;
      while (take_digits(values, limb--)) values = rest;
    }
  };

  static unsigned cut(const leveled_run& numbers, index_t first, index_t count, std::int64_t* planes) {
    cutter tile;  // NOLINT(cppcoreguidelines-pro-type-member-init): `rest` is written before it is read.
    tile.planes = planes;
    for (int l = 0; l < numbers.levels; ++l) {
      const double* values = numbers.data + l * numbers.step;
      if (count < limb_tile) {
        for (index_t j = 0; j < limb_tile; j += D::width) D::zero().store(tile.rest + j);
        elementwise<D>(count, tile.rest + first, [](D value) SAMEBITS_INLINE_LAMBDA { return value; }, values);
        values = tile.rest;
      }
      tile.add(values);
    }
    return tile.written;
  }

  static bool add(std::int64_t* to, const std::int64_t* from, bool is_new) {
    bound_watch<D> watch;
    SAMEBITS_UNROLL_BY(8)
    for (index_t j = 0; j < limb_tile; j += D::width) {
      const D sum = add_bits(load_digits<D>(from + j), is_new ? D::zero() : load_digits<D>(to + j));
      watch.see(sum);
      store_digits(sum, to + j);
    }
    return watch.has_found();
  }

  /// high + low, with its last bit set if it is inexact, so that rounding it again to T is rounding once. Needs
  /// |high| >= |low|, or high = 0.
  SAMEBITS_INLINE static wide sum_to_odd(const wide& high, const wide& low) {
    const two_parts<wide> sum = ordered_two_sum(high, low);
    const wide towards_zero = wide::select(less(sum.low * sum.high, wide::zero()),
                                           add_bits(sum.high, wide::broadcast_bits(~std::uint64_t{0})), sum.high);
    return wide::select(unequal(sum.low, wide::zero()), towards_zero | wide::broadcast_bits(1), sum.high);
  }

  /// Carries from the lowest limb up. What is below a limb is then at most about half of its unit, so nothing cancels.
  static bool round(const std::int64_t* const* planes, int first, int end, T* out) {
    bound_watch<wide> watch;
    const wide shifters = wide::broadcast_bits(shifter);
    for (index_t j = 0; j < limb_tile; j += V::width) {
      wide total = wide::zero();
      wide carried = wide::zero();
      for (int limb = first; limb < end; ++limb) {
        const wide digits = planes[limb] == nullptr ? wide::zero() : load_digits<wide>(planes[limb] + j);
        watch.see(digits);
        const wide unit = wide::broadcast(power_of_two<double>(grid::exponent_of(limb)));
        two_parts<wide> value = {wide::zero(), (add_bits(digits, shifters) - shifters) * unit + carried};
        if (limb + 1 < end) value = split_at(wide::broadcast(anchor_for_unit(grid::exponent_of(limb + 1))), value.low);
        carried = value.high;
        total = limb == first ? value.low : sum_to_odd(value.low, total);
      }
      for (int limb = grid::digits; limb < grid::limbs; ++limb) {
        if (planes[limb] == nullptr) continue;
        const wide infinity = wide::broadcast_bits(format<double>::infinity);
        total = total +
                wide::select(share_no_bit(load_digits<wide>(planes[limb] + j), wide::broadcast_bits(~std::uint64_t{0})),
                             wide::zero(), limb == grid::positive_infinities ? infinity : negated(infinity));
      }
      finish(narrow(total)).store(out + j);
    }
    return !watch.has_found();
  }

  static constexpr limb_kernels<T> table = {widen_terms, cut, add, round};
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD
