// The options of a cache of keys and values and the checks on its calls, for any back end.
#pragma once

#include "samebits/detail/attention/arguments/attention_checks.hpp"

namespace samebits {

struct key_value_cache_options {
  detail::any_index batch = 1;
  /// The most tokens of each sequence. Memory that no token has reached is not touched.
  detail::any_index capacity = 0;
  detail::any_index key_heads = 1;
  /// Of one head.
  detail::any_index key_width = 0;
  /// By default the key width.
  std::optional<index_t> value_width = {};
};

namespace detail::inline SAMEBITS_BUILD {

/// How the rows of a matrix of tokens fall to the sequences of a cache.
struct token_counts {
  integers_view given;
  index_t each;

  index_t operator[](index_t row) const { return given.given() ? given[row] : each; }
};

struct cached_queries {
  index_t heads;
  token_counts counts;
  index_t most_queries;
  index_t most_keys;
};

/// `length_of(row)` is the number of tokens that a sequence holds. A cache that was moved from has no sequences.
struct key_cache_sizes {
  index_t batch;
  index_t capacity;
  index_t key_heads;
  index_t key_width;
  index_t value_width;

  void check_sizes() const {
    const char* const call = "key_value_cache";
    const auto require_positive = [&](const char* name, index_t size) {
      if (size < 1 || size > index_t{1} << 40)
        refuse(call, "%s is %" PRId64 ", but must be from 1 to 2^40", name, size);
    };
    require_positive("batch", batch);
    require_positive("capacity", capacity);
    require_positive("key_heads", key_heads);
    require_positive("key_width", key_width);
    require_positive("value_width", value_width);
    index_t size = 0;
    if (__builtin_mul_overflow(batch, key_heads, &size) || __builtin_mul_overflow(size, capacity + 32, &size) ||
        __builtin_mul_overflow(size, key_width + value_width + 16, &size) || size > index_t{1} << 56)
      refuse(call, "its sizes together are too large for any memory");
  }

  void check_sequence(const char* call, index_t sequence) const {
    if (sequence < 0 || sequence >= batch)
      refuse(call, "sequence is %" PRId64 ", but the cache has %" PRId64, sequence, batch);
  }

  template <class Lengths>
  void check_truncate(index_t sequence, index_t length, Lengths length_of) const {
    const char* const call = "key_value_cache::truncate";
    check_sequence(call, sequence);
    if (length < 0 || length > length_of(sequence))
      refuse(call, "length is %" PRId64 ", but must be from 0 to the sequence's %" PRId64, length, length_of(sequence));
  }

  template <class T, class Lengths>
  token_counts check_append(const matrix_view<const T>& k, const matrix_view<const T>& v, const integers_view& counts,
                            Lengths length_of) const {
    const char* const call = "key_value_cache::append";
    argument(call, "K", k).require_shape(k.rows(), key_heads * key_width, "tokens x key heads times key width");
    argument(call, "V", v).require_shape(k.rows(), key_heads * value_width, "tokens x key heads times value width");
    const token_counts each = checked_counts(call, counts, k.rows());
    for (index_t row = 0; row < batch; ++row) {
      if (each[row] > capacity - length_of(row)) {
        refuse(call,
               "the cache is full: sequence %" PRId64 " has %" PRId64 " of %" PRId64 " tokens, and cannot take %" PRId64
               " more",
               row, length_of(row), capacity, each[row]);
      }
    }
    return each;
  }

  template <class T, class Lengths>
  cached_queries check_attend(const matrix_view<const T>& q, const matrix_view<T>& out, const integers_view& counts,
                              const std::optional<index_t>& window, Lengths length_of) const {
    const char* const call = "key_value_cache::attend";
    const argument queries(call, "Q", q);
    const argument outputs(call, "out", out);
    if (q.cols() == 0 || q.cols() % (key_heads * key_width) != 0) {
      refuse(call,
             "Q is %" PRId64 " wide, but its heads of %" PRId64 " must be a multiple of the %" PRId64 " key heads",
             q.cols(), key_width, key_heads);
    }
    const index_t heads = q.cols() / key_width;
    outputs.require_shape(q.rows(), heads * value_width, "tokens x heads times value width");
    outputs.require_apart(queries, argument(call, "counts in bytes", bytes_of(counts)));
    check_window(call, window);
    const token_counts each = checked_counts(call, counts, q.rows());
    index_t most_queries = 0;
    index_t most_keys = 0;
    for (index_t row = 0; row < batch; ++row) {
      if (each[row] > length_of(row)) {
        refuse(call, "sequence %" PRId64 " has %" PRId64 " queries, but holds %" PRId64 " tokens: append them first",
               row, each[row], length_of(row));
      }
      most_queries = greatest(most_queries, each[row]);
      most_keys = greatest(most_keys, length_of(row));
    }
    return {heads, each, most_queries, most_keys};
  }

  token_counts checked_counts(const char* call, const integers_view& counts, index_t tokens) const {
    if (batch == 0) refuse(call, "the cache was moved from");
    if (!counts.given()) {
      if (tokens % batch != 0)
        refuse(call, "%" PRId64 " tokens do not divide among %" PRId64 " sequences: give their counts", tokens, batch);
      return {counts, tokens / batch};
    }
    if (counts.size() != batch)
      refuse(call, "counts is %" PRId64 " long, but the cache has %" PRId64 " sequences", counts.size(), batch);
    index_t left = tokens;
    for (index_t row = 0; row < batch && left >= 0; ++row) {
      if (counts[row] < 0) refuse(call, "counts[%" PRId64 "] is %" PRId64 ", which is negative", row, counts[row]);
      left -= counts[row];
    }
    if (left != 0) refuse(call, "counts must add up to the %" PRId64 " tokens", tokens);
    return {counts, 0};
  }
};

}  // namespace detail::inline SAMEBITS_BUILD
}  // namespace samebits
