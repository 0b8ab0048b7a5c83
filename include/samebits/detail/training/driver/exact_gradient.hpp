// A gradient that is summed without any rounding.
#pragma once

#include "samebits/detail/base/checks.hpp"
#include "samebits/detail/training/driver/exact_terms.hpp"
#include "samebits/detail/training/driver/gradient_terms.hpp"

namespace samebits::detail {

/// It has the calls of ordered_gradient, but any sample may come at any time.
template <class T>
class exact_gradient {
 public:
  SAMEBITS_PER_BUILD exact_gradient(const char* call, index_t rows, index_t cols)
      : rows_(rows), cols_(cols), tiles_((require_matrix_size(call, rows, cols), rows * cols)) {}

  /// 0 after a move.
  SAMEBITS_INLINE index_t rows() const { return tiles_.count() == 0 && cols_ != 0 ? 0 : rows_; }
  SAMEBITS_INLINE index_t cols() const { return cols_; }
  SAMEBITS_INLINE index_t group() const { return 1; }
  SAMEBITS_INLINE index_t bytes() const { return tiles_.bytes(); }
  SAMEBITS_INLINE const limb_tiles<T>& tiles() const { return tiles_; }
  SAMEBITS_INLINE limb_tiles<T>& tiles() { return tiles_; }

  SAMEBITS_PER_BUILD void require_room(const char* call, index_t /*first*/, index_t /*count*/) const {
    tiles_.require_whole(call);
  }

  SAMEBITS_PER_BUILD void add(const team& threads, std::initializer_list<gradient_terms<T>> parts,
                              index_t /*first_sample*/) {
    for (const gradient_terms<T>& terms : parts) {
      if (terms.dy.empty() || tiles_.count() == 0) continue;
      // The order of the terms is free, so samples may come before steps.
      const bool by_samples = !has_even_rows(terms.dy);
      const all_rows<T> gradients(by_samples ? samples_first(terms.dy) : terms.dy);
      const all_rows<T> inputs(by_samples ? samples_first(terms.x) : terms.x);
      const matrix_view<const T>& dy = gradients.view();
      const matrix_view<const T> x = terms.x.empty() ? matrix_view<const T>() : inputs.view();
      if (terms.kind == term_kind::outer) {
        add_products(threads, dy, x, terms.first_row * cols_);
      } else if (terms.kind != term_kind::indexed) {
        add_columns(threads, dy, x, 0);
      } else {
        add_rows(threads, dy, [&](index_t k) {
          return by_samples ? terms.indices[k] : terms.index_at(k / terms.dy.batch(), k % terms.dy.batch());
        });
      }
    }
  }

  /// See add_outer_terms.
  SAMEBITS_PER_BUILD void add_products(const team& threads, const matrix_view<const T>& dy,
                                       const matrix_view<const T>& x, index_t first) {
    add_outer_terms<T>(threads, dy, x, tiles_, first);
    tiles_.finish_adding(name);
  }

  /// See add_column_terms.
  SAMEBITS_PER_BUILD void add_columns(const team& threads, const matrix_view<const T>& dy,
                                      const matrix_view<const T>& x, index_t first) {
    add_column_terms<T>(threads, dy, x, tiles_, first);
    tiles_.finish_adding(name);
  }

  SAMEBITS_PER_BUILD void merge(const char* call, const exact_gradient& other) { tiles_.merge(call, other.tiles_); }

  SAMEBITS_PER_BUILD void round_to(const char* call, const team& allowed, const matrix_view<T>& out) const {
    tiles_.require_whole(call);
    if (out.empty()) return;
    const team threads = allowed.for_work(tiles_.count() + tiles_.planes(), limb_tile, tuning::term_cost);
    const auto& kernels = kernels_for<typename limb_tiles<T>::kernels>(threads.target());
    const bool is_dense = out.col_step() == 1 && (out.rows() == 1 || out.row_step() == cols_);
    const auto write = [&](index_t number) {
      const index_t first = number * limb_tile;
      const index_t count = least(limb_tile, rows_ * cols_ - first);
      T values[limb_tile];
      T* const to = is_dense && count == limb_tile ? out.data() + first : values;
      tiles_.top_of(number) == nullptr ? clear_values(to, limb_tile) : tiles_.round(kernels, number, to);
      for (index_t j = 0, some = 0; to == values && j < count; j += some) {
        some = least(count - j, cols_ - (first + j) % cols_);
        copy_values<T>(values + j, 1, &out((first + j) / cols_, (first + j) % cols_), out.col_step(), some);
      }
    };
    const even_cut used = threads.cut(greatest(tiles_.planes(), 1));
    const even_cut all = threads.cut(tiles_.count());
    const fp_mode_guard mode;
    threads.run(used.parts + all.parts, [&](index_t task, index_t /*worker*/) {
      if (task < used.parts)
        return tiles_.for_each_used(used.first(task), least(used.length(task), tiles_.planes()), true, write);
      const index_t first = all.first(task - used.parts);
      for (index_t number = first; number < first + all.length(task - used.parts); ++number) {
        if (tiles_.top_of(number) == nullptr) write(number);
      }
    });
  }

  SAMEBITS_PER_BUILD void clear() { tiles_.clear(); }

 private:
  static constexpr const char* name = "gradient_accumulator";

  SAMEBITS_INLINE static sequence_view<const T> samples_first(const sequence_view<const T>& s) {
    return {s.data(), s.batch(), s.steps(), s.width(), s.row_step(), s.time_step(), s.col_step()};
  }

  template <class RowOf>
  SAMEBITS_PER_BUILD void add_rows(const team& allowed, const matrix_view<const T>& dy, RowOf row_of) {
    const team threads = allowed.for_work(dy.rows(), dy.cols(), tuning::function_cost);
    const even_cut cut = threads.cut(dy.rows());
    const fp_mode_guard mode;
    threads.run(cut.parts, [&](index_t task, index_t /*worker*/) {
      for (index_t k = cut.first(task); k < cut.first(task) + cut.length(task); ++k)
        add_row_terms<T>(threads.target(), dy.row(k), {}, tiles_, row_of(k) * cols_);
    });
    tiles_.finish_adding(name);
  }

  index_t rows_;
  index_t cols_;
  limb_tiles<T> tiles_;
};

}  // namespace samebits::detail
