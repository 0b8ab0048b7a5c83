// Adding a gradient's terms to exact sums: outer products, columns, and rows.
#pragma once

#include "samebits/detail/exact_products/driver/unrounded_product.hpp"
#include "samebits/detail/layouts/driver/copier.hpp"
#include "samebits/detail/training/driver/limb_tiles.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

/// A long sum takes so many terms without carrying.
inline constexpr index_t most_terms_of_long_sum = index_t{1} << 24;

/// Element first + j gets dy[j], or dy[j] * x[j] unless `x` is empty. It needs an fp_mode_guard.
template <class T>
void add_row_terms(isa target, const vector_view<const T>& dy, const vector_view<const T>& x, limb_tiles<T>& to,
                   index_t first) {
  // Below this, a whole tile's work costs more than the elements one by one.
  constexpr index_t shortest_run = 6;
  if constexpr (sizeof(T) == 4) {
    if (dy.size() >= shortest_run || x.size() > 0) {
      const auto& kernels = kernels_for<limb_kernels<T>>(target);
      alignas(line_bytes) double terms[limb_tile];
      T copies[2][limb_tile];
      for (index_t j = 0, some = 0; j < dy.size(); j += some) {
        some = least(dy.size() - j, limb_tile - (first + j) % limb_tile);
        const auto adjacent = [&](const vector_view<const T>& v, T* copy) -> const T* {
          if (v.size() == 0 || v.step() == 1) return v.size() == 0 ? nullptr : &v[j];
          copy_values<T>(&v[j], v.step(), copy, 1, some);
          return copy;
        };
        kernels.widen_terms(adjacent(dy, copies[0]), adjacent(x, copies[1]), some, terms);
        to.add_run(kernels, first + j, some, {terms, 0, 1});
      }
      return;
    }
  }
  for (index_t j = 0; j < dy.size(); ++j) {
    if (x.size() == 0) {
      to.add_value(first + j, dy[j]);
    } else {
      long_sum<T> product = {};
      add_product_term(product, dy[j], x[j]);
      to.add_sum(first + j, product);
    }
  }
}

/// Element first + j gets the terms of column j of `dy`, or their products with those of `x` unless that is empty.
template <class T>
void add_column_terms(const team& allowed, const matrix_view<const T>& dy, const matrix_view<const T>& x,
                      limb_tiles<T>& to, index_t first) {
  const team threads = allowed.for_work(dy.rows(), dy.cols(), tuning::term_cost);
  const fp_mode_guard mode;
  // Below this, setting up a sum for each column costs more than it saves.
  constexpr index_t shortest_column = sizeof(T) == 4 ? 96 : 2;
  if (dy.rows() < shortest_column && (dy.rows() == 1 || (dy.cols() >= limb_tile / 2 && dy.col_step() == 1))) {
    const even_cut across = threads.cut(dy.cols(), limb_tile);
    return threads.run(across.parts, [&](index_t task, index_t /*worker*/) {
      const auto row_of = [&](const matrix_view<const T>& m, index_t k) {
        return m.empty() ? vector_view<const T>() : m.slice_cols(across.first(task), across.length(task)).row(k);
      };
      for (index_t k = 0; k < dy.rows(); ++k)
        add_row_terms<T>(threads.target(), row_of(dy, k), row_of(x, k), to, first + across.first(task));
    });
  }
  constexpr index_t side = panel_width<T>;
  const index_t step = line_step_for(least(dy.rows(), sum_block));
  const index_t strips = divide_up(dy.cols(), side);
  const even_cut down(dy.rows(),
                      greatest(divide_up(dy.rows(), most_terms_of_long_sum), divide_up(threads.threads(), strips)));
  struct buffers {
    T* copies;
    long_sum<T>* sums;
  };
  threads.run_with_scratch(
      strips * down.parts,
      [&](scratch_layout& pieces) { return buffers{pieces.take<T>(2 * side * step), pieces.take<long_sum<T>>(side)}; },
      [&](const buffers& own, index_t task) {
        const index_t col = task % strips * side;
        const index_t cols = least(side, dy.cols() - col);
        const index_t end = down.first(task / strips) + down.length(task / strips);
        for (index_t j = 0; j < cols; ++j) own.sums[j] = {};
        for (index_t k = down.first(task / strips); k < end; k += sum_block) {
          const auto lines_of = [&](const matrix_view<const T>& m, T* copy) {
            return adjacent_lines(threads.target(),
                                  transposed(m.slice_rows(k, least(sum_block, end - k)).slice_cols(col, cols)), copy,
                                  step);
          };
          const matrix_view<const T> a = lines_of(dy, own.copies);
          const matrix_view<const T> b = x.empty() ? x : lines_of(x, own.copies + side * step);
          for (index_t j = 0; j < cols; ++j)
            kernels_for<exact_sum_kernels<T>>(threads.target())
                .add(own.sums[j], &a(j, 0), x.empty() ? nullptr : &b(j, 0), a.cols());
        }
        for (index_t j = 0; j < cols; ++j) to.add_sum(first + col + j, own.sums[j]);
      });
}

/// Blocks of a gradient and of its terms, as tasks. The terms are cut only where the blocks are too few.
struct outer_cut {
  outer_cut(const team& threads, index_t terms, index_t rows, index_t cols, index_t most_rows, index_t most_cols)
      : across(cols, divide_up(cols, most_cols), limb_tile),
        down(rows, greatest(divide_up(rows, most_rows), parts_for(threads, across.parts, rows / limb_tile)),
             factor_panel::width),
        deep(terms,
             greatest(divide_up(terms, most_terms_of_long_sum),
                      parts_for(threads, across.parts * down.parts, terms / factor_panel::depth)),
             factor_panel::depth) {}

  static index_t parts_for(const team& threads, index_t tasks, index_t most) {
    return greatest(least(divide_up(threads.cut(INT32_MAX).parts, tasks), most), 1);
  }

  index_t tasks() const { return across.parts * down.parts * deep.parts; }
  index_t first_row(index_t task) const { return down.first(task / across.parts % down.parts); }
  index_t first_col(index_t task) const { return across.first(task % across.parts); }

  /// The task's part of the factor that belongs to the rows, or to the columns.
  template <class T>
  matrix_view<const T> part(const matrix_view<const T>& factor, bool of_rows, index_t task) const {
    const index_t layer = task / across.parts / down.parts;
    const index_t first = of_rows ? first_row(task) : first_col(task);
    return factor.slice_rows(deep.first(layer), deep.length(layer))
        .slice_cols(first, least(of_rows ? down.each : across.each, factor.cols() - first));
  }

  even_cut across;
  even_cut down;
  even_cut deep;
};

/// Outer products of floats, on the kernels for them.
template <class T>
class float_outer_terms {
 public:
  static constexpr index_t most_rows = INT32_MAX;
  /// Their panels stay in the L2 cache.
  static constexpr index_t most_cols = 192;

  float_outer_terms(const team& threads, const outer_cut& cut, scratch_layout& pieces)
      : target_(threads.target()),
        step_(round_up(cut.across.each, width)),
        panels_(pieces.take<factor_panel>(1 + step_ / width)),
        copy_(pieces.take<T>(factor_panel::depth * width)),
        levels_(pieces.take<double>(kernels::most_levels * kernels::rows * step_)) {}

  /// Element first + i * row_step + j gets the terms dy[k, i] * x[k, j].
  void add(const matrix_view<const T>& dy, const matrix_view<const T>& x, limb_tiles<T>& to, index_t first,
           index_t row_step) const {
    const auto& outer = kernels_for<kernels>(target_);
    const auto& limbs = kernels_for<limb_kernels<T>>(target_);
    for (index_t k = 0; k < dy.rows(); k += factor_panel::depth) {
      const index_t depth = least(factor_panel::depth, dy.rows() - k);
      for (index_t j = 0; j < x.cols(); j += width) pack(x.slice_rows(k, depth), j, panels_[1 + j / width]);
      for (index_t i = 0; i < dy.cols(); i += kernels::rows) {
        if (i % width == 0) pack(dy.slice_rows(k, depth), i, panels_[0]);
        for (index_t r = 0; r < least(kernels::rows, dy.cols() - i); ++r) to.prefetch(first + (i + r) * row_step);
        const int levels =
            outer.multiply(panels_[0], i % width, panels_ + 1, divide_up(x.cols(), width), depth, levels_, step_);
        for (index_t r = 0; r < least(kernels::rows, dy.cols() - i); ++r)
          to.add_run(limbs, first + (i + r) * row_step, x.cols(), {levels_ + r * step_, kernels::rows * step_, levels});
      }
    }
  }

 private:
  using kernels = exact_outer_kernels<T>;
  static constexpr index_t width = factor_panel::width;

  void pack(const matrix_view<const T>& factor, index_t first, factor_panel& to) const {
    const index_t lines = least(width, factor.cols() - first);
    const matrix_view<const T> part = adjacent_lines(target_, factor.slice_cols(first, lines), copy_, width);
    kernels_for<kernels>(target_).pack(part.data(), part.row_step(), part.rows(), lines, to);
  }

  isa target_;
  index_t step_;
  factor_panel* panels_;
  T* copy_;
  double* levels_;
};

/// Outer products of doubles, whose range no double can hold, go through a block of long sums.
template <class T>
class double_outer_terms {
 public:
  static constexpr index_t most_rows = unrounded_product<T>::side / 2;
  static constexpr index_t most_cols = unrounded_product<T>::side;
  static_assert(most_cols % limb_tile == 0);

  double_outer_terms(const team& threads, const outer_cut& cut, scratch_layout& pieces)
      : product_(threads, cut.down.each, cut.across.each, cut.deep.each, pieces),
        sums_(pieces.take<long_sum<T>>(cut.down.each * cut.across.each)) {}

  void add(const matrix_view<const T>& dy, const matrix_view<const T>& x, limb_tiles<T>& to, index_t first,
           index_t row_step) {
    const index_t count = dy.cols() * x.cols();
    for (index_t e = 0; e < count; ++e) sums_[e] = {};
    product_.add(transposed(dy), transposed(x), row_major(sums_, dy.cols(), x.cols()), nullptr, count);
    for (index_t e = 0; e < count; ++e) to.add_sum(first + e / x.cols() * row_step + e % x.cols(), sums_[e]);
  }

 private:
  unrounded_product<T> product_;
  long_sum<T>* sums_;
};

/// Element first + i * x.cols() + j gets the terms dy[k, i] * x[k, j].
template <class T>
void add_outer_terms(const team& allowed, const matrix_view<const T>& dy, const matrix_view<const T>& x,
                     limb_tiles<T>& to, index_t first) {
  if (dy.cols() == 1 || x.cols() == 1) {
    const auto spread = [&](const matrix_view<const T>& m) {
      return strided(m.data(), m.rows(), dy.cols() * x.cols(), m.row_step(), m.cols() > 1 ? m.col_step() : 0);
    };
    return add_column_terms<T>(allowed, spread(x), spread(dy), to, first);
  }
  using adder = std::conditional_t<sizeof(T) == 4, float_outer_terms<T>, double_outer_terms<T>>;
  const fp_mode_guard mode;
  const team threads = allowed.for_work(dy.cols(), x.cols(), dy.rows(), tuning::term_cost);
  const outer_cut cut(threads, dy.rows(), dy.cols(), x.cols(), adder::most_rows, adder::most_cols);
  threads.run_with_scratch(
      cut.tasks(), [&](scratch_layout& pieces) { return adder(threads, cut, pieces); },
      [&](adder& own, index_t task) {
        own.add(cut.part(dy, true, task), cut.part(x, false, task), to,
                first + cut.first_row(task) * x.cols() + cut.first_col(task), x.cols());
      });
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD
