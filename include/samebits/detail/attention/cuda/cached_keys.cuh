// Appending to a cache of keys and values, and attention on it.
#pragma once

#include <vector>

#include "samebits/detail/attention/arguments/cache_checks.hpp"
#include "samebits/detail/attention/cuda/attend.cuh"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

/// The memory is on the device, and the lengths on the host.
template <class Stored>
struct cached_keys {
  using T = computed_as<Stored>;

  key_cache_sizes sizes;
  Stored* data;
  const std::vector<index_t>& lengths;

  static index_t bytes(const key_cache_sizes& sizes) {
    return sizes.batch * sizes.capacity * sizes.key_heads * (sizes.key_width + sizes.value_width) * size_of<Stored>;
  }

  sequence_view<Stored> keys() const {
    return batch_major(data, sizes.batch, sizes.capacity, sizes.key_heads * sizes.key_width);
  }
  sequence_view<Stored> values() const {
    return batch_major(data + sizes.batch * keys().row_step(), sizes.batch, sizes.capacity,
                       sizes.key_heads * sizes.value_width);
  }

  void append(const queue& q, const matrix_view<const T>& k, const matrix_view<const T>& v,
              const token_counts& counts) const {
    for_each_run(counts, [&](index_t row, index_t rows, index_t first) {
      const auto copy = [&](const matrix_view<const T>& from, const sequence_view<Stored>& to) {
        copy_elements<any_stored<T>>(q, tokens_of(from, first, rows, counts[row]),
                                     to.slice_rows(row, rows).slice_steps(length_of(row), counts[row]));
      };
      copy(k, keys());
      copy(v, values());
    });
  }

  void attend(queue& work, const matrix_view<const T>& q, const matrix_view<T>& out, const cached_queries& queries,
              const attention_options<T>& options) const {
    const token_counts& counts = queries.counts;
    const auto problem = [&](index_t row, index_t rows, index_t first, index_t length) {
      return spread_attention<T>{tokens_of(q, first, rows, counts[row]),
                                 keys().slice_rows(row, rows).slice_steps(0, length),
                                 values().slice_rows(row, rows).slice_steps(0, length),
                                 tokens_of(out, first, rows, counts[row]),
                                 {options, length}};
    };
    index_t runs = 0;
    index_t most_widened = 0;
    for_each_run(counts, [&](index_t row, index_t rows, index_t /*first*/) {
      ++runs;
      if (sixteen_bit<Stored>) most_widened = greatest(most_widened, widened_bytes(rows * length_of(row)));
    });
    if (runs > 1 && q.rows() == sizes.batch * queries.most_queries &&
        work.spare_scratch() >= sizes.batch * size_of<index_t>) {
      const stream_scratch uploaded(work, sizes.batch * size_of<index_t>);
      spread_attention<T> all = problem(0, sizes.batch, 0, queries.most_keys);
      all.lengths = uploaded.data<index_t>();
      if (is_worth_spreading(work, all)) {
        upload(work, uploaded.data<index_t>(), sizes.batch, [&](index_t row) { return length_of(row); });
        return attend_spread(work, all);
      }
    }
    if (runs > 1) work.require_spare_scratch(most_widened);
    for_each_run(counts, [&](index_t row, index_t rows, index_t first) {
      attend_stored(work, problem(row, rows, first, length_of(row)));
    });
  }

 private:
  index_t length_of(index_t row) const { return lengths[static_cast<std::size_t>(row)]; }

  index_t widened_bytes(index_t tokens) const {
    const auto bytes_for = [&](index_t width) {
      return round_up(tokens * sizes.key_heads * width * size_of<T>, line_bytes);
    };
    return bytes_for(sizes.key_width) + bytes_for(sizes.value_width);
  }

  /// Calls `visit(row, rows, first_token)` for neighbouring sequences that have tokens, and agree in count and length.
  template <class Visit>
  void for_each_run(const token_counts& counts, Visit visit) const {
    for (index_t row = 0, first = 0; row < sizes.batch;) {
      index_t end = row + 1;
      while (end < sizes.batch && counts[end] == counts[row] && length_of(end) == length_of(row)) ++end;
      if (counts[row] > 0) visit(row, end - row, first);
      first += (end - row) * counts[row];
      row = end;
    }
  }

  template <class Element>
  static sequence_view<Element> tokens_of(const matrix_view<Element>& m, index_t first, index_t rows, index_t each) {
    return {m.data() + first * m.row_step(), each, rows, m.cols(), m.row_step(), each * m.row_step(), m.col_step()};
  }
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device
