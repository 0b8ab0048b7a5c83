// Preparing and judging the double products behind an exact one.
#pragma once

#include "samebits/detail/dispatch/targets.hpp"
#include "samebits/detail/exact_products/formula/settle.hpp"
#include "samebits/detail/products/cpu/interface.hpp"
#include "samebits/detail/sums/cpu/magnitudes.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

template <class T, class Target>
struct implementation<exact_product_kernels<T>, Target> {
  using V = lanes_of<Target, T>;
  using D = decltype(as_doubles(V{}));
  using one = one_lane<double>;
  static_assert(exact_product_padding % V::width == 0);

  static bit_range measure(const T* x, index_t count) {
    using pair = lane_array<V, 2>;
    range_finder<pair> finder;
    pair nans = pair::zero();
    for_each_vector<pair>(count, [&](index_t /*i*/, auto load) SAMEBITS_INLINE_LAMBDA {
      const pair values = load(x);
      finder.see(values);
      nans = nans | values * pair::zero();
    });
    bit_range range = finder.range();
    range.special = pair::any(is_nan(nans));
    return range;
  }

  SAMEBITS_INLINE static double plus_lanes(double earlier, D sum) {
    return (one{earlier} + one{sum_of_lanes(sum)}).value;
  }

  static void gauge(const T* x, index_t count, line_gauge& found) {
    using pair = lane_array<V, 2>;
    auto largest = as_doubles(pair::zero());
    auto squares = largest;
    for_each_vector<pair>(count, [&](index_t /*i*/, auto load) SAMEBITS_INLINE_LAMBDA {
      const auto values = as_doubles(load(x));
      largest = larger(magnitude(values), largest);
      squares = squares + values * values;
    });
    const double own = across_lanes(largest, [](auto a, auto b) SAMEBITS_INLINE_LAMBDA { return larger(a, b); });
    found = {larger(one{own}, one{found.largest}).value, (one{found.squares} + one{sum_of_lanes(squares)}).value};
  }

  static void gauge_panel(const T* values, index_t depth, double* largest, double* squares) {
    for (index_t j = 0; j < panel_width<T>; j += V::width) {
      D most = D::load(largest + j);
      D sum = D::load(squares + j);
      for (index_t k = 0; k < depth; ++k) {
        const D value = as_doubles(V::load(values + k * panel_width<T> + j));
        most = larger(magnitude(value), most);
        sum = sum + value * value;
      }
      most.store(largest + j);
      sum.store(squares + j);
    }
  }

  static void prepare(const T* x, index_t count, int unit, double* high, double* low, line_squares& squares) {
    const D anchor = D::broadcast(anchor_for_unit(unit));
    D sums[2] = {D::zero(), D::zero()};
    for_each_vector<V>(count, [&](index_t i, auto load) SAMEBITS_INLINE_LAMBDA {
      const D values = as_doubles(load(x));
      sums[0] = sums[0] + values * values;
      if constexpr (sizeof(T) == 4) {
        values.store(high + i);
      } else {
        const two_parts<D> pieces = split_at(anchor, values);
        pieces.high.store(high + i);
        pieces.low.store(low + i);
        sums[1] = sums[1] + pieces.low * pieces.low;
      }
    });
    squares = {plus_lanes(squares.first, sums[0]), plus_lanes(squares.second, sums[1])};
  }

  static void prepare_panel(const estimated_panel<T>& given) {
    constexpr index_t width = panel_width<double>;
    const estimated_panel<T> panel = given;
    for (index_t j = 0; j < panel_width<T>; j += V::width) {
      D sums[2] = {D::load(panel.first + j), D::load(panel.second + j)};
      const index_t place = j / width * width * panel.depth + j % width;
      for (index_t k = 0; k < panel.depth; ++k) {
        const D values = as_doubles(V::load(panel.values + k * panel_width<T> + j));
        double* const high = panel.high + place + k * width;
        if constexpr (sizeof(T) == 8) {
          const two_parts<D> pieces = split_at(D::load(panel.anchors + j), values);
          pieces.high.store(high);
          pieces.low.store(panel.low + place + k * width);
          sums[0] = sums[0] + pieces.low * pieces.low;
          sums[1] = sums[1] + pieces.high * pieces.high;
        } else {
          sums[0] = sums[0] + values * values;
          // A vector of floats may fill two panels of doubles.
          if constexpr (V::width > width) {
            values.part[0].store(high);
            values.part[1].store(high + width * panel.depth);
          } else {
            values.store(high);
          }
        }
      }
      sums[0].store(panel.first + j);
      sums[1].store(panel.second + j);
    }
  }

  static double norm_bound(double squares, double scale, double floor) {
    return (one{scale} * (square_root(one{squares}) + one{floor})).value;
  }

  static bool settle(const estimated_row<T>& row) {
    bool are_settled = true;
    const D alpha = as_doubles(V::broadcast(row.alpha));
    const D beta = as_doubles(V::broadcast(row.beta));
    for (index_t j = 0; j < row.cols; j += V::width) {
      const D high = D::load(row.high + j);
      const two_parts<D> estimate =
          sizeof(T) == 4 ? two_parts<D>{high, D::zero()} : two_sum(high, D::load(row.low + j));
      const D bound =
          D::broadcast(row.a_first) * D::load(row.b_first + j) + D::broadcast(row.a_second) * D::load(row.b_second + j);
      const interval<D> wide = enclose_affine<T>(estimate, bound, alpha, beta, as_doubles(V::load(row.values + j)));
      const V result = settled_value<V>(wide);
      result.store(row.values + j);
      are_settled &= !V::any(is_nan(result));
    }
    return are_settled;
  }

  static void take_units(const T* x, index_t count, double* units) {
    for_each_vector<V>(count, [&](index_t i, auto load)
                                  SAMEBITS_INLINE_LAMBDA { as_doubles(unit_or_special(load(x))).store(units + i); });
  }

  static void settle_special(const double* sums, index_t count, T alpha, T beta, T* values) {
    const V alpha_unit = unit_or_special(V::broadcast(alpha));
    const V beta_unit = unit_or_special(V::broadcast(beta));
    for (index_t j = 0; j < count; j += V::width) {
      const V sum = sums == nullptr ? V::zero() : from_doubles<T>(unit_or_special(D::load(sums + j)));
      canonical(alpha_unit * sum + beta_unit * unit_or_special(V::load(values + j))).store(values + j);
    }
  }

  static void slice(const T* x, index_t count, int top, int bits, int slice_count, double* slices, index_t slice_step) {
    double anchors[tuning::most_slices];
    for (int s = 0; s < slice_count; ++s) anchors[s] = anchor_for_unit(top - (s + 1) * bits);
    for_each_vector<V>(count, [&](index_t i, auto load) SAMEBITS_INLINE_LAMBDA {
      D rest = as_doubles(load(x));
      for (int s = 0; s < slice_count; ++s) {
        const two_parts<D> pieces = split_at(D::load_broadcast(&anchors[s]), rest);
        pieces.high.store(slices + s * slice_step + i);
        rest = pieces.low;
      }
    });
  }

  static constexpr exact_product_kernels<T> table = {measure,    gauge,  gauge_panel, prepare,        prepare_panel,
                                                     norm_bound, settle, take_units,  settle_special, slice};
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD
