// The rounded gradient of some samples: all its rows, or for an embedding only those that they touch.
#pragma once

#include <algorithm>
#include <vector>

#include "samebits/detail/elementwise/driver/map_elements.hpp"

namespace samebits::detail {

template <class T>
struct partial_gradient {
  /// If so, `values` has a row for each of `rows`, and the others are +0. No value is -0, so adding those changes
  /// nothing.
  bool is_sparse = false;
  /// Rising.
  std::vector<index_t> rows;
  std::vector<T> values;

  SAMEBITS_PER_BUILD index_t bytes() const {
    return static_cast<index_t>(rows.capacity() * sizeof(index_t) + values.capacity() * sizeof(T));
  }

  /// The place in `rows` of that row, or of the next one.
  SAMEBITS_PER_BUILD index_t place_of(index_t row) const {
    return std::lower_bound(rows.begin(), rows.end(), row) - rows.begin();
  }

  /// Adds so many of its rows, from `first` on, to the dense rows at `to`. Needs an fp_mode_guard.
  SAMEBITS_PER_BUILD void add_rows_to(isa target, T* to, index_t first, index_t count, index_t cols) const {
    if (!is_sparse) return add_array(target, to, values.data() + first * cols, count * cols);
    for (index_t i = place_of(first), end = place_of(first + count); i < end; ++i)
      add_array(target, to + (rows.data()[i] - first) * cols, values.data() + i * cols, cols);
  }

  /// `other` is left with memory that may be used again. Needs an fp_mode_guard.
  SAMEBITS_PER_BUILD void add(isa target, partial_gradient& other, index_t all_rows, index_t cols) {
    if (is_sparse && !other.is_sparse) std::swap(*this, other);
    if (!is_sparse) return other.add_rows_to(target, values.data(), 0, all_rows, cols);
    partial_gradient both = {true, {}, {}};
    std::ranges::set_union(rows, other.rows, std::back_inserter(both.rows));
    both.values.resize(both.rows.size() * static_cast<std::size_t>(cols));
    for (const partial_gradient* part : {this, &other}) {
      for (index_t i = 0; i < std::ssize(part->rows); ++i)
        add_array(target, both.values.data() + both.place_of(part->rows.data()[i]) * cols,
                  part->values.data() + i * cols, cols);
    }
    *this = std::move(both);
  }
};

}  // namespace samebits::detail
