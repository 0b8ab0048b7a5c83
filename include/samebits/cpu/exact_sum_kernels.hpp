// Exact sums over arrays, a block at a time.
//
// A block whose bits span a modest range is summed without error in a few vectors of doubles, each level taking
// the next 41 bits of every term. Only their totals go to the long sum. Other blocks go to a bin per exponent.
#pragma once

#include "samebits/arith/error_free.hpp"
#include "samebits/cpu/exponent_bins.hpp"
#include "samebits/cpu/interface/sums.hpp"
#include "samebits/cpu/magnitudes.hpp"
#include "samebits/cpu/partial_sums.hpp"
#include "samebits/cpu/targets.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

template <class T, class Target>
struct implementation<exact_sum_kernels<T>, Target> {
  using V = lanes_of<Target, T>;
  /// Two vectors, so that the chains of dependent additions overlap.
  using D = lane_array<lanes_of<Target, double>, 2>;
  static constexpr int block_bits = 10;
  static constexpr index_t block = index_t{1} << block_bits;
  /// A level's total must stay within a third of its anchor.
  static constexpr int level_bits = 51 - block_bits;
  /// The last level is a plain sum, which has all 53 bits.
  static constexpr int last_level_bits = 53 - block_bits;

  /// One call's destination.
  struct summing {
    long_sum<T>& sum;
    bool may_use_bins;
    /// How far ahead of the block in hand to prefetch, in bytes.
    index_t ahead;
    exponent_bins bins;

    summing(long_sum<T>& to, index_t count)
        : sum(to), may_use_bins(count >= tuning::binned_terms), ahead(count > block ? block * size_of<T> : 0) {}
  };

  /// Returns false, having added nothing, if it met a NaN.
  template <int Levels>
  static bool add_in_levels(summing& to, const double* x, index_t count, int top) {
    D anchors[Levels];
    D levels[Levels];
    SAMEBITS_UNROLL
    for (int l = 0; l < Levels; ++l)
      levels[l] = anchors[l] = l + 1 < Levels ? D::broadcast(anchor_for_unit(top - (l + 1) * level_bits)) : D::zero();
    const index_t ahead = to.ahead;
    for_each_vector<D>(count, [&](index_t i, auto load) SAMEBITS_INLINE_LAMBDA {
      SAMEBITS_UNROLL
      for (index_t line = 0; line < D::width * size_of<double>; line += line_bytes) prefetch_past(x + i, ahead + line);
      D rest = load(x);
      SAMEBITS_UNROLL
      for (int l = 0; l + 1 < Levels; ++l) {
        const two_parts<D> step = ordered_two_sum(levels[l], rest);
        levels[l] = step.high;
        rest = step.low;
      }
      levels[Levels - 1] = levels[Levels - 1] + rest;
    });
    SAMEBITS_UNROLL
    for (int l = 0; l < Levels; ++l) {
      const double total = sum_of_lanes(levels[l] - anchors[l]);
      if (l == 0 && !is_finite_value(total)) return false;
      add_term(to.sum, total);
    }
    return true;
  }

  /// `spare_bits` at the bottom of every term are known to be 0.
  static void add_doubles(summing& to, const double* x, index_t count, int spare_bits) {
    range_finder<D> finder;
    for_each_vector<D>(count, [&](index_t /*i*/, auto load) SAMEBITS_INLINE_LAMBDA { finder.see(load(x)); });
    const bit_range range = finder.range();
    const int span = range.top - (range.bottom + spare_bits);
    // The anchors must be normal numbers.
    if (range.top < 1000 && range.top > -900) {
      if (span <= level_bits + last_level_bits && add_in_levels<2>(to, x, count, range.top)) return;
      if (span <= 2 * level_bits + last_level_bits && add_in_levels<3>(to, x, count, range.top)) return;
      if (span <= 3 * level_bits + last_level_bits && add_in_levels<4>(to, x, count, range.top)) return;
    }
    if (to.may_use_bins) return to.bins.add(to.sum, x, count);
    for (index_t i = 0; i < count; ++i) add_term(to.sum, x[i]);
  }

  static void add_block(summing& to, const double* x, index_t count) { add_doubles(to, x, count, 0); }

  /// Floats usually add up in double without any error, which their range proves afterwards.
  static void add_block(summing& to, const float* x, index_t count) {
    using pair = lane_array<V, 2>;
    range_finder<pair> finder;
    auto total = widen(pair::zero());
    for_each_vector<pair>(count, [&](index_t i, auto load) SAMEBITS_INLINE_LAMBDA {
      prefetch_stream<pair::width * size_of<float>>(x + i);
      const pair terms = load(x);
      finder.see(terms);
      total = total + widen(terms);
    });
    const bit_range range = finder.range();
    if (!range.special && range.top - range.bottom <= last_level_bits) return add_term(to.sum, sum_of_lanes(total));
    double wide[block];
    for_each_vector<V>(count, [&](index_t i, auto load) SAMEBITS_INLINE_LAMBDA { widen(load(x)).store(wide + i); });
    add_doubles(to, wide, count, 53 - 24);
  }

  /// The product of two floats is exact in double.
  static void add_block(summing& to, const float* x, const float* y, index_t count) {
    double products[block];
    for_each_vector<V>(count, [&](index_t i, auto load) SAMEBITS_INLINE_LAMBDA {
      prefetch_stream<1>(x + i);
      prefetch_stream<1>(y + i);
      (widen(load(x)) * widen(load(y))).store(products + i);
    });
    add_doubles(to, products, count, 53 - 48);
  }

  /// The product of two doubles is two doubles, unless it is too large or too small.
  static void add_block(summing& to, const double* x, const double* y, index_t count) {
    double high[block];
    double low[block];
    V underflowed = V::zero();
    V overflowed = V::zero();
    for_each_vector<V>(count, [&](index_t i, auto load) SAMEBITS_INLINE_LAMBDA {
      prefetch_stream<1>(x + i);
      prefetch_stream<1>(y + i);
      const V a = load(x);
      const V b = load(y);
      const two_parts<V> product = two_product(a, b);
      product.high.store(high + i);
      product.low.store(low + i);
      // A tiny product is exact if a factor is 0.
      underflowed = underflowed | V::select(less(magnitude(product.high), V::broadcast(0x1p-960)),
                                            smaller(magnitude(a), magnitude(b)), V::zero());
      overflowed = overflowed + product.low;
    });
    if (any_special(overflowed) || any_special(underflowed) || V::any(less(V::zero(), underflowed))) {
      for (index_t i = 0; i < count; ++i) add_product_term(to.sum, x[i], y[i]);
      return;
    }
    add_doubles(to, high, count, 0);
    add_doubles(to, low, count, 0);
  }

  static void add(long_sum<T>& sum, const T* x, const T* y, index_t count) {
    summing to(sum, count);
    for (index_t first = 0; first < count; first += block) {
      const index_t some = least(block, count - first);
      y == nullptr ? add_block(to, x + first, some) : add_block(to, x + first, y + first, some);
    }
    to.bins.flush_all(sum);
  }

  static constexpr exact_sum_kernels<T> table = {add};
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD
