// Adding a tile of a matrix product to long sums, without any error.
//
// Each line is cut into slices of a few bits, so narrow that the double product of two slices is exact in any
// order. Where that would cost more, or a line has too wide a range, the elements are exact dot products.
// A line with an infinity or a NaN makes all its elements infinite or NaN, and one product of signs finds which.
#pragma once

#include "samebits/detail/exact_products/driver/operand_lines.hpp"
#include "samebits/detail/sums/driver/vector_sums.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

template <class T>
class unrounded_product {
 public:
  static constexpr index_t side = tuning::redo_side;

  /// For a product of at most these sizes.
  unrounded_product(const team& threads, index_t rows, index_t cols, index_t depth, scratch_layout& pieces)
      : target_(threads.target()),
        kernels_(kernels_for<exact_product_kernels<T>>(target_)),
        step_(line_step_for(least(depth, tuning::redo_depth))),
        multiply_lines_(threads, tuning::most_slices * least(cols, side), pieces) {
    lay_out(pieces, rows, cols);
  }

  /// sums(i, j) += row i of `a` times row j of `b`, for at most `side` rows of each. If `wanted` is given, it marks
  /// `wanted_count` elements, and the others may be left out. The sums must have carried, or be new.
  void add(const matrix_view<const T>& a, const matrix_view<const T>& b, const matrix_view<long_sum<T>>& sums,
           const matrix_view<const bool>* wanted, index_t wanted_count) {
    for (index_t k = 0; k < a.cols(); k += tuning::redo_depth) {
      const index_t depth = least(tuning::redo_depth, a.cols() - k);
      load(a_, a.slice_cols(k, depth));
      load(b_, b.slice_cols(k, depth));
      measure(a_);
      measure(b_);
      const index_t finite_count = wanted_count - add_specials(sums, wanted);
      const bool sliced = slice_if_cheaper(depth, finite_count);
      const bool carries = k > 0 && k % (additions_between_carries / 64) == 0;
      for (index_t i = 0; i < sums.rows(); ++i) {
        for (index_t j = 0; j < sums.cols(); ++j) {
          if (wanted != nullptr && !(*wanted)(i, j)) continue;
          if (carries) carry(sums(i, j));
          if (!is_special(i, j)) add_element(sums(i, j), i, j, sliced);
        }
      }
    }
  }

  /// Whether `visit_sums` takes lines so long.
  static bool fits_at_once(index_t depth) { return depth <= tuning::redo_depth; }

  /// Calls `visit(i, j, sum)` for each element that `for_each_wanted` names, with its row of `a` times its row of `b`.
  /// One long sum serves them all, and so stays in the L1 cache. `b` is the one of the call before if `has_same_b`.
  template <class ForEach, class Visit>
  void visit_sums(const matrix_view<const T>& a, const matrix_view<const T>& b, bool has_same_b, index_t wanted_count,
                  ForEach for_each_wanted, Visit visit) {
    load(a_, a);
    if (!has_same_b) load(b_, b);
    const bool may_slice = least_products * a.rows() * b.rows() < products_per_dot * wanted_count;
    if (may_slice) {
      measure(a_);
      measure(b_);
    }
    const bool sliced = may_slice && slice_if_cheaper(a.cols(), wanted_count);
    for_each_wanted([&](index_t i, index_t j) {
      long_sum<T> sum = {};
      add_element(sum, i, j, sliced);
      visit(i, j, sum);
    });
  }

 private:
  static constexpr index_t products_per_dot =
      sizeof(T) == 4 ? tuning::products_per_float_dot : tuning::products_per_double_dot;
  static constexpr index_t least_products = sizeof(T) == 4 ? 2 : 4;

  struct operand {
    matrix_view<const T> lines;
    T* copy;
    double* slices;
    bit_range ranges[side];
    /// The widest range among the lines that can be sliced.
    int span;
    bool has_special;
    int bits;
    int slice_count;
    /// So that lines which serve several tiles are prepared once. `slices` are cut to so many bits, or 0 for not at
    /// all.
    bool is_measured;
    int cut_bits;

    /// Its slices' products neither overflow nor underflow, and there need not be too many.
    bool can_slice(index_t i) const {
      const bit_range& r = ranges[i];
      return !r.special && r.top < 450 && r.top > -250 && r.top - r.bottom <= 21 * tuning::most_slices;
    }
  };

  void lay_out(scratch_layout& pieces, index_t rows, index_t cols) {
    rows = least(rows, side);
    cols = least(cols, side);

    a_.copy = pieces.take<T>(rows * step_);
    b_.copy = pieces.take<T>(cols * step_);
    a_.slices = pieces.take<double>(tuning::most_slices * rows * step_);
    b_.slices = pieces.take<double>(tuning::most_slices * cols * step_);
    products_ = pieces.take<double>(tuning::most_slices * rows * line_step_for(tuning::most_slices * cols));
  }

  void load(operand& o, const matrix_view<const T>& lines) {
    o.lines = adjacent_lines(target_, lines, o.copy, step_);
    o.is_measured = false;
    o.cut_bits = 0;
  }

  void measure(operand& o) {
    if (o.is_measured) return;
    o.is_measured = true;
    o.span = 1;
    o.has_special = false;
    for (index_t i = 0; i < o.lines.rows(); ++i) {
      o.ranges[i] = kernels_.measure(&o.lines(i, 0), o.lines.cols());
      o.has_special |= o.ranges[i].special;
      if (o.can_slice(i)) o.span = static_cast<int>(greatest(o.span, o.ranges[i].top - o.ranges[i].bottom));
    }
  }

  bool is_special(index_t i, index_t j) const { return a_.ranges[i].special || b_.ranges[j].special; }

  /// Returns how many of the wanted elements that was.
  index_t add_specials(const matrix_view<long_sum<T>>& sums, const matrix_view<const bool>* wanted) {
    if (!a_.has_special && !b_.has_special) return 0;
    const auto products = strided(products_, sums.rows(), sums.cols(), line_step_for(sums.cols()), 1);
    multiply_lines_(units_of(kernels_, a_.lines, a_.slices, step_), units_of(kernels_, b_.lines, b_.slices, step_),
                    products, false);
    index_t count = 0;
    for (index_t i = 0; i < sums.rows(); ++i) {
      for (index_t j = 0; j < sums.cols(); ++j) {
        if (!is_special(i, j) || (wanted != nullptr && !(*wanted)(i, j))) continue;
        add_term(sums(i, j), products(i, j));
        ++count;
      }
    }
    return count;
  }

  /// Shares the bits of a double between the two operands, so as to need the fewest products. Returns how many.
  index_t choose_slices(index_t depth) {
    static_assert(tuning::redo_depth <= 2048, "can_slice counts on 21 bits for each operand");
    const int shared_bits = 53 - bits_to_count(depth);
    index_t fewest = INT32_MAX;
    for (int count = 1; count <= tuning::most_slices; ++count) {
      const auto bits = static_cast<int>(greatest(divide_up(a_.span + 1, count) - 1, 1));
      // A slice is cut with an anchor, which leaves it 50 bits at most.
      const auto other_bits = static_cast<int>(least(shared_bits - bits, 50));
      if (bits > 50 || other_bits < 1) continue;
      const index_t other_count = divide_up(b_.span + 1, other_bits + 1);
      if (other_count > tuning::most_slices || count * other_count >= fewest) continue;
      fewest = count * other_count;
      a_.bits = bits;
      a_.slice_count = count;
      b_.bits = other_bits;
      b_.slice_count = static_cast<int>(other_count);
    }
    return fewest;
  }

  /// The slices of a line are rows next to each other.
  matrix_view<const double> cut(operand& o, index_t depth) const {
    for (index_t i = 0; o.cut_bits != o.bits && i < o.lines.rows(); ++i) {
      double* const slices = o.slices + i * o.slice_count * step_;
      if (o.can_slice(i)) {
        kernels_.slice(&o.lines(i, 0), depth, o.ranges[i].top, o.bits, o.slice_count, slices, step_);
      } else {
        __builtin_memset(slices, 0, static_cast<std::size_t>(o.slice_count * step_) * sizeof(double));
      }
    }
    o.cut_bits = o.bits;
    return strided(o.slices, o.lines.rows() * o.slice_count, depth, step_, 1);
  }

  void multiply_slices(index_t depth) {
    const matrix_view<const double> a = cut(a_, depth);
    const matrix_view<const double> b = cut(b_, depth);
    product_step_ = line_step_for(b.rows());
    multiply_lines_(a, b, strided(products_, a.rows(), b.rows(), product_step_, 1), false);
  }

  bool slice_if_cheaper(index_t depth, index_t wanted_count) {
    const bool is_cheaper = choose_slices(depth) * a_.lines.rows() * b_.lines.rows() < products_per_dot * wanted_count;
    if (is_cheaper) multiply_slices(depth);
    return is_cheaper;
  }

  void add_element(long_sum<T>& sum, index_t i, index_t j, bool sliced) const {
    if (sliced && a_.can_slice(i) && b_.can_slice(j)) return add_slice_products(sum, i, j);
    kernels_for<exact_sum_kernels<T>>(target_).add(sum, &a_.lines(i, 0), &b_.lines(j, 0), a_.lines.cols());
  }

  void add_slice_products(long_sum<T>& sum, index_t i, index_t j) const {
    const double* row = products_ + i * a_.slice_count * product_step_ + j * b_.slice_count;
    for (int s = 0; s < a_.slice_count; ++s, row += product_step_) {
      for (int t = 0; t < b_.slice_count; ++t) {
        if (!is_zero(row[t])) add_term(sum, row[t]);
      }
    }
  }

  isa target_;
  const exact_product_kernels<T>& kernels_;
  index_t step_;
  operand a_ = {};
  operand b_ = {};
  double* products_ = nullptr;
  index_t product_step_ = 0;
  line_multiplier<std::common_type_t<T, double>> multiply_lines_;
};

/// sums += a * b, in tiles. The sums must have room for that many additions.
template <class T>
void add_unrounded_product(const team& allowed, const matrix_view<const T>& a, const matrix_view<const T>& b,
                           const matrix_view<long_sum<T>>& sums) {
  const fp_mode_guard mode;
  using multiplier = unrounded_product<T>;
  const team threads = allowed.for_work(sums.rows(), sums.cols(), a.cols(), tuning::term_cost);
  const even_cut down(sums.rows(), divide_up(sums.rows(), multiplier::side));
  const even_cut across(sums.cols(), divide_up(sums.cols(), multiplier::side));
  threads.run_with_scratch(
      down.parts * across.parts,
      [&](scratch_layout& pieces) { return multiplier(threads, sums.rows(), sums.cols(), a.cols(), pieces); },
      [&](multiplier& product, index_t task) {
        const index_t i = task / across.parts;
        const index_t j = task % across.parts;
        const auto tile = sums.slice_rows(down.first(i), down.length(i)).slice_cols(across.first(j), across.length(j));
        product.add(a.slice_rows(down.first(i), tile.rows()), transposed(b).slice_rows(across.first(j), tile.cols()),
                    tile, nullptr, tile.rows() * tile.cols());
      });
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD
