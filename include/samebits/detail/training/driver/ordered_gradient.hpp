// A gradient that is summed in a fixed order of the global batch: `blocked` within groups of samples, and as a tree
// above them.
#pragma once

#include <vector>

#include "samebits/detail/products/driver/product_by_shape.hpp"
#include "samebits/detail/sums/driver/vector_sums.hpp"
#include "samebits/detail/training/driver/gradient_terms.hpp"
#include "samebits/detail/training/driver/partial_gradient.hpp"

namespace samebits::detail {

/// The samples [first, end), which are 2^level groups. The last of those may be short.
struct subtree_place {
  index_t first;
  index_t end;
  index_t level;
};

template <class T>
class ordered_gradient {
 public:
  // NOLINTNEXTLINE(misc-multiple-inheritance): neither has virtual functions.
  struct subtree : subtree_place, partial_gradient<T> {};

  SAMEBITS_PER_BUILD ordered_gradient(const char* call, index_t rows, index_t cols, index_t group)
      : rows_(rows), cols_(cols), group_(group) {
    require_matrix_size(call, rows, cols);
    if (group < 1) refuse(call, "group is %" PRId64 ", but must be positive", group);
  }

  SAMEBITS_INLINE index_t rows() const { return rows_; }
  SAMEBITS_INLINE index_t cols() const { return cols_; }
  SAMEBITS_INLINE index_t group() const { return group_; }
  SAMEBITS_PER_BUILD index_t bytes() const {
    index_t total = std::ssize(spare_) * size_of<T>;
    for (const subtree& held : subtrees_) total += held.bytes();
    return total;
  }
  /// In the order of their samples. None has its sibling here.
  SAMEBITS_INLINE const std::vector<subtree>& subtrees() const { return subtrees_; }

  SAMEBITS_PER_BUILD void require_room(const char* call, index_t first, index_t count) const {
    if (count == 0) return;
    if (first % group_ != 0) {
      refuse(call,
             "the samples start at %" PRId64
             ", but an ordered accumulator can split a batch only at multiples of its group of %" PRId64
             "; use sb::exact for any split",
             first, group_);
    }
    for (const subtree& held : subtrees_) {
      if (first < held.end && held.first < first + count) {
        refuse(call,
               "sample %" PRId64
               " is in the ordered accumulator already: set first_sample, and use sb::exact for a weight that a sample "
               "uses more than once",
               greatest(first, held.first));
      }
    }
  }

  /// The parts are of the same samples, and add to different rows.
  SAMEBITS_PER_BUILD void add(const team& threads, std::initializer_list<gradient_terms<T>> parts,
                              index_t first_sample) {
    const gradient_terms<T>& lead = *parts.begin();
    for_each_group(threads.target(), first_sample, lead.dy.batch(), [&](index_t first, index_t count) {
      if (lead.kind == term_kind::indexed) return sum_rows(threads.target(), lead, first, count);
      partial_gradient<T> leaf = dense(lead.dy.empty() || (lead.kind == term_kind::outer && lead.dy.width() < rows_));
      for (const gradient_terms<T>& terms : parts) {
        if (!terms.dy.empty() && !leaf.values.empty()) sum_group(threads, terms, first, count, leaf.values.data());
      }
      return leaf;
    });
  }

  /// `sum(first, count, sums)` writes the value of the group of those samples of the call, over +0.
  template <class Sum>
  SAMEBITS_PER_BUILD void add_groups(isa target, index_t first_sample, index_t samples, Sum sum) {
    for_each_group(target, first_sample, samples, [&](index_t first, index_t count) {
      partial_gradient<T> leaf = dense(true);
      if (!leaf.values.empty()) sum(first, count, leaf.values.data());
      return leaf;
    });
  }

  SAMEBITS_PER_BUILD void merge(const char* call, const ordered_gradient& other) {
    for (const subtree& held : other.subtrees_) require_room(call, held.first, held.end - held.first);
    const fp_mode_guard mode;
    for (const subtree& held : other.subtrees_) insert(best_isa(), held);
  }

  SAMEBITS_PER_BUILD void copy_subtree(const char* call, index_t first, index_t end, T* out) const {
    const auto held = std::ranges::find(subtrees_, first, &subtree::first);
    if (held == subtrees_.end() || held->end != end) refuse_part(call, first, end);
    const fp_mode_guard mode;
    clear_values(out, rows_ * cols_);
    held->add_rows_to(best_isa(), out, 0, rows_, cols_);
  }

  SAMEBITS_PER_BUILD void add_subtree(const char* call, index_t first, index_t end, const T* values) {
    if (first < 0 || end <= first || end > index_t{1} << 57) refuse_part(call, first, end);
    const index_t groups = (end - first - 1) / group_ + 1;
    if ((groups & (groups - 1)) != 0 || first / group_ % groups != 0) refuse_part(call, first, end);
    require_room(call, first, end - first);
    subtree added = {{first, end, 63 - leading_zeros(static_cast<std::uint64_t>(groups))}, dense(false)};
    copy_values<T>(values, 1, added.values.data(), 1, rows_ * cols_);
    const fp_mode_guard mode;
    insert(best_isa(), std::move(added));
  }

  /// Needs an fp_mode_guard.
  SAMEBITS_PER_BUILD void insert(isa target, subtree added) {
    auto at = subtrees_.begin();
    while (at != subtrees_.end() && at->first < added.first) ++at;
    at = subtrees_.insert(at, std::move(added));
    for (;;) {
      const bool is_left = (at->first / group_ >> at->level) % 2 == 0;
      if (is_left ? at + 1 == subtrees_.end() : at == subtrees_.begin()) return;
      const auto left = is_left ? at : at - 1;
      const auto right = left + 1;
      if (left->end != right->first || left->level != right->level) return;
      left->add(target, *right, rows_, cols_);
      keep_memory(*right);
      left->end = right->end;
      ++left->level;
      at = subtrees_.erase(right) - 1;
    }
  }

  SAMEBITS_PER_BUILD void round_to(const char* call, const team& allowed, const matrix_view<T>& out) const {
    index_t next = 0;
    for (const subtree& held : subtrees_) {
      if (held.first != next)
        refuse(call, "samples %" PRId64 " to %" PRId64 " are missing from the ordered accumulator", next,
               held.first - 1);
      next = held.end;
    }
    if (out.empty()) return;
    const fp_mode_guard mode;
    const team threads = allowed.for_work(rows_, cols_, tuning::term_cost);
    const even_cut cut(rows_, divide_up(rows_ * cols_ * size_of<T>, tuning::column_block_bytes));
    threads.run_with_scratch(
        cut.parts, [&](scratch_layout& pieces) { return pieces.take<T>(cut.each * cols_); },
        [&](T* total, index_t task) {
          const index_t count = cut.length(task);
          clear_values(total, count * cols_);
          for (auto held = subtrees_.rbegin(); held != subtrees_.rend(); ++held)
            held->add_rows_to(threads.target(), total, cut.first(task), count, cols_);
          copy_sequence<T>(time_major(total, 1, count, cols_), as_sequence(out.slice_rows(cut.first(task), count)));
        });
  }

  SAMEBITS_PER_BUILD void clear() {
    for (subtree& held : subtrees_) keep_memory(held);
    subtrees_.clear();
  }

 private:
  [[noreturn]] SAMEBITS_PER_BUILD static void refuse_part(const char* call, index_t first, index_t end) {
    refuse(call, "the samples from %" PRId64 " up to %" PRId64 " are not one of the parts", first, end);
  }

  /// `value_of(first, count)` gives the partial_gradient of the group of those samples of the call.
  template <class ValueOf>
  SAMEBITS_PER_BUILD void for_each_group(isa target, index_t first_sample, index_t samples, ValueOf value_of) {
    const fp_mode_guard mode;
    for (index_t i = 0; i < samples; i += group_) {
      const index_t count = least(group_, samples - i);
      insert(target, {{first_sample + i, first_sample + i + count, 0}, value_of(i, count)});
    }
  }

  /// Fresh pages cost more than the product that fills them.
  SAMEBITS_PER_BUILD void keep_memory(partial_gradient<T>& unused) {
    if (!unused.is_sparse && spare_.empty()) spare_.swap(unused.values);
  }

  SAMEBITS_PER_BUILD partial_gradient<T> dense(bool needs_zeros) {
    partial_gradient<T> made;
    made.values.swap(spare_);
    if (needs_zeros) made.values.clear();
    made.values.resize(static_cast<std::size_t>(rows_ * cols_));
    return made;
  }

  SAMEBITS_PER_BUILD partial_gradient<T> sum_rows(isa target, const gradient_terms<T>& terms, index_t first,
                                                  index_t count) const {
    partial_gradient<T> leaf = {true, {}, {}};
    const index_t all = terms.dy.empty() ? 0 : terms.dy.steps() * count;
    for (index_t k = 0; k < all; ++k) leaf.rows.push_back(terms.index_at(k / count, first + k % count));
    std::ranges::sort(leaf.rows);
    leaf.rows.erase(std::unique(leaf.rows.begin(), leaf.rows.end()), leaf.rows.end());
    leaf.values.resize(leaf.rows.size() * static_cast<std::size_t>(cols_));
    for (index_t k = 0; k < all; ++k) {
      const index_t place = leaf.place_of(terms.index_at(k / count, first + k % count));
      const vector_view<T> row(leaf.values.data() + place * cols_, cols_, 1);
      const vector_view<const T> both[] = {row, terms.dy.step(k / count).row(first + k % count)};
      apply_to_run<T>(kernels_for<elementwise_kernels<T, operation_id::add>>(target).apply, both, row);
    }
    return leaf;
  }

  /// It writes all the elements that have terms.
  SAMEBITS_PER_BUILD void sum_group(const team& threads, const gradient_terms<T>& terms, index_t first, index_t count,
                                    T* sums) const {
    const all_rows<T> gradients(terms.dy.slice_rows(first, count));
    const all_rows<T> inputs(terms.x.empty() ? terms.x : terms.x.slice_rows(first, count));
    const matrix_view<const T>& dy = gradients.view();
    const matrix_view<const T>& x = inputs.view();
    const auto multiply = [&](const matrix_view<const T>& a, const matrix_view<const T>& b, T* c) {
      multiply_unpacked<T>(threads, gemm_product<T>(a, row_major(c, a.rows(), b.cols()), 1, 0), grid_of(b), blocked);
    };
    const T one = 1;
    if (terms.kind == term_kind::outer) return multiply(transposed(dy), x, sums + terms.first_row * cols_);
    if (terms.kind == term_kind::plain) return multiply(strided(&one, 1, dy.rows(), 0, 0), dy, sums);
    for (index_t j = 0; j < dy.cols(); ++j) sums[j] = total<blocked_t, T>(threads.target(), dy.col(j), x.col(j));
  }

  index_t rows_;
  index_t cols_;
  index_t group_;
  std::vector<subtree> subtrees_;
  std::vector<T> spare_;
};

}  // namespace samebits::detail
