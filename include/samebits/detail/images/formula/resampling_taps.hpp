// The filters of resampling, and the taps that `resize` takes along one axis.
#pragma once

#include "samebits/detail/base/rounding.hpp"
#include "samebits/detail/images/arguments/resampling.hpp"
#include "samebits/detail/lanes/one_lane.hpp"
#include "samebits/detail/lanes/signs.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD::resampling {

/// Of a number that is exact in the lane's type.
template <class V>
SAMEBITS_HD V whole(index_t number) {
  return V::broadcast(static_cast<typename V::element>(number));
}

/// Of a finite value in the range of index_t.
template <class V>
SAMEBITS_HD index_t floor_of(V value) {
  const auto truncated = static_cast<index_t>(value.first());
  return less(value, whole<V>(truncated)) ? truncated - 1 : truncated;
}

SAMEBITS_HD index_t clamped(index_t position, index_t size) { return least(greatest(position, 0), size - 1); }

/// Keys's cubic filter at a distance from 0 to 2, and its slope there.
template <class V>
SAMEBITS_HD V cubic(V d, V a) {
  return V::select(less(d, whole<V>(1)), fused(fused(a + whole<V>(2), d, negated(a + whole<V>(3))) * d, d, whole<V>(1)),
                   a * fused(fused(d - whole<V>(5), d, whole<V>(8)), d, whole<V>(-4)));
}

template <class V>
SAMEBITS_HD V cubic_slope(V d, V a) {
  return V::select(less(d, whole<V>(1)),
                   fused(whole<V>(3) * (a + whole<V>(2)), d, whole<V>(-2) * (a + whole<V>(3))) * d,
                   a * fused(fused(whole<V>(3), d, whole<V>(-10)), d, whole<V>(8)));
}

/// Calls `visit(offset, weight, the weight's slope)` for the 2 or 4 taps around a place that is `t` past a position.
template <class V, class Visit>
SAMEBITS_HD void for_each_neighbour(interpolation mode, V t, Visit visit) {
  const V rest = whole<V>(1) - t;
  const V a = V::broadcast(-0.75F);
  const bool is_linear = mode == interpolation::linear;
  const V distances[] = {t + whole<V>(1), t, rest, rest + whole<V>(1)};
  for (int k = is_linear ? 1 : 0; k < (is_linear ? 3 : 4); ++k) {
    const V slope = is_linear ? whole<V>(-1) : cubic_slope(distances[k], a);
    visit(k - 1, is_linear ? distances[3 - k] : cubic(distances[k], a), k < 2 ? slope : negated(slope));
  }
}

/// Calls `visit(input, weight)` for each tap of an output of `resize`. `scale` is that of the options.
template <class Visit>
SAMEBITS_HD void for_each_resize_tap(const resize_options& options, double scale, index_t inputs, index_t outputs,
                                     index_t output, Visit visit) {
  using V = one_lane<double>;
  const V one = whole<V>(1);
  const V half = V::broadcast(0.5);
  const bool is_scaled = !is_zero(scale) && !options.align_corners;
  const bool is_linear = options.mode == interpolation::linear;
  // PyTorch draws this line.
  if (inputs == outputs && (!is_scaled || is_linear || options.antialias)) return visit(output, one);
  const V above = is_scaled ? one : whole<V>(!options.align_corners ? inputs : outputs > 1 ? inputs - 1 : 0);
  const V below =
      is_scaled ? V::broadcast(scale) : whole<V>(options.align_corners ? greatest(outputs - 1, 1) : outputs);
  const V edge = whole<V>(output) * above / below;
  const V centre = (whole<V>(output) + half) * above / below;
  if (options.mode < interpolation::linear)
    return visit(clamped(floor_of(options.mode == interpolation::nearest ? edge : centre), inputs), one);
  if (!options.antialias) {
    const V place = options.align_corners ? edge : centre - half;
    const V p = is_linear ? larger(place, V::zero()) : place;
    const index_t i = floor_of(p);
    return for_each_neighbour(options.mode, p - whole<V>(i), [&](index_t offset, V weight, V /*slope*/) {
      visit(clamped(i + offset, inputs), weight);
    });
  }
  const V width = larger(above / below, one);
  const V reach = is_linear ? width : width + width;
  const index_t first = greatest(floor_of(centre - reach + half), 0);
  const index_t end = least(floor_of(centre + reach + half), inputs);
  const auto filter = [&](index_t i) {
    const V d = magnitude(whole<V>(i) + half - centre) / width;
    return is_linear ? larger(one - d, V::zero()) : cubic(smaller(d, whole<V>(2)), V::broadcast(-0.5));
  };
  V total = V::zero();
  for (index_t i = first; i < end; ++i) total = total + filter(i);
  for (index_t i = first; i < end && unequal(total, V::zero()); ++i) visit(i, filter(i) / total);
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD::resampling
