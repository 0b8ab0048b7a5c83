// Preparing and judging the double products behind an exact one.
#pragma once

#include "samebits/detail/dispatch/targets.hpp"
#include "samebits/detail/exact_products/cpu/two_part_tiles.hpp"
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

  static double prepare(const T* x, index_t count, double* wide, line_gauge& found) {
    D largest = D::broadcast(found.largest);
    D squares = D::zero();
    for_each_vector<V>(count, [&](index_t i, auto load) SAMEBITS_INLINE_LAMBDA {
      const D values = as_doubles(load(x));
      values.store(wide + i);
      squares = squares + values * values;
      if constexpr (sizeof(T) == 8) largest = larger(magnitude(values), largest);
    });
    if constexpr (sizeof(T) == 8)
      found.largest = across_lanes(largest, [](auto a, auto b) SAMEBITS_INLINE_LAMBDA { return larger(a, b); });
    const one own = {sum_of_lanes(squares)};
    found.squares = (one{found.squares} + own).value;
    return square_root(own).value;
  }

  static void prepare_panel(const estimated_panel<T>& given) {
    constexpr index_t width = panel_width<double>;
    const estimated_panel<T> panel = given;
    for (index_t j = 0; j < panel_width<T>; j += V::width) {
      D largest = D::load(panel.largest + j);
      D squares = D::zero();
      double* wide = panel.wide + j / width * width * panel.depth + j % width;
      for (index_t k = 0; k < panel.depth; ++k, wide += width) {
        const D values = as_doubles(V::load(panel.values + k * panel_width<T> + j));
        squares = squares + values * values;
        if constexpr (sizeof(T) == 8) largest = larger(magnitude(values), largest);
        // A vector of floats may fill two panels of doubles.
        if constexpr (V::width > width) {
          values.part[0].store(wide);
          values.part[1].store(wide + width * panel.depth);
        } else {
          values.store(wide);
        }
      }
      largest.store(panel.largest + j);
      square_root(squares).store(panel.norms + j);
      (D::load(panel.squares + j) + squares).store(panel.squares + j);
    }
  }

  static constexpr auto multiply_in_two_parts() -> void (*)(const two_part_block&) {
    if constexpr (sizeof(T) == 8) return two_part_tiles<Target>::multiply;
    return nullptr;
  }

  static double scaled_norm(double squares, double scale) { return (one{scale} * square_root(one{squares})).value; }

  static bool settle(const estimated_row<T>& row) {
    bool are_settled = true;
    const D alpha = as_doubles(V::broadcast(row.alpha));
    const D beta = as_doubles(V::broadcast(row.beta));
    for (index_t j = 0; j < row.cols; j += V::width) {
      const D high = D::load(row.high + j);
      const two_parts<D> estimate =
          sizeof(T) == 4 ? two_parts<D>{high, D::zero()} : two_sum(high, D::load(row.low + j));
      const D bound = D::broadcast(row.a_bound) * D::load(row.b_norms + j);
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
    for (int s = 0; s < slice_count; ++s) anchors[s] = anchor_for_unit(top - bits - s * (bits + 1));
    for_each_vector<V>(count, [&](index_t i, auto load) SAMEBITS_INLINE_LAMBDA {
      D rest = as_doubles(load(x));
      for (int s = 0; s < slice_count; ++s) {
        const two_parts<D> pieces = split_at(D::load_broadcast(&anchors[s]), rest);
        pieces.high.store(slices + s * slice_step + i);
        rest = pieces.low;
      }
    });
  }

  static constexpr exact_product_kernels<T> table = {
      measure, prepare, prepare_panel, multiply_in_two_parts(), scaled_norm, settle, take_units, settle_special, slice};
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD
