// A cache of keys and values for decoding, and causal attention on it.
//
// It holds a batch of sequences, each with its own length, in the layout that the kernels read. Attention on it has
// the bits of `attention` on the values that it holds, however the tokens were appended.
//
// A matrix of tokens has a row for each token: first those of sequence 0, then those of sequence 1, and so on.
#pragma once

#include "samebits/attention.hpp"
#include "samebits/detail/attention/driver/cached_keys.hpp"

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

template <class T>
struct cached_attention_options {
  /// The tokens of each sequence. By default all have as many.
  integers_view counts = {};
  /// A query sees at most so many keys, its own included.
  std::optional<index_t> window = {};
  /// By default 1 / sqrt(key width).
  std::optional<T> scale = {};
  /// From `prepare`.
  workspace* scratch = nullptr;
};

/// `Stored` is double, float, bfloat16 or float16. The last two take and give floats, and round what they keep.
template <detail::number_format Stored>
class key_value_cache {
  using T = detail::computed_as<Stored>;

 public:
  SAMEBITS_PER_BUILD explicit key_value_cache(const key_value_cache_options& options)
      : batch_(options.batch),
        capacity_(options.capacity),
        heads_(options.key_heads),
        key_width_(options.key_width),
        value_width_(options.value_width.value_or(key_width_)),
        memory_(checked_bytes()) {
    for (index_t row = 0; row < batch_; ++row) layout().sequence(row) = {0, 0};
  }

  SAMEBITS_INLINE index_t batch() const { return memory_.data() == nullptr ? 0 : batch_; }
  SAMEBITS_INLINE index_t capacity() const { return capacity_; }
  SAMEBITS_INLINE index_t bytes() const { return memory_.bytes(); }
  SAMEBITS_PER_BUILD index_t length(detail::any_index sequence = 0) const {
    return checked_sequence("key_value_cache::length", sequence).length;
  }

  /// K is tokens x key heads times key width, and V likewise. `counts` gives the tokens of each sequence, and by
  /// default all have as many.
  SAMEBITS_PER_BUILD void append(const context& ctx, matrix_view<const T> k, matrix_view<const T> v,
                                 integers_view counts = {}) {
    const char* const call = "key_value_cache::append";
    detail::argument(call, "K", k).require_shape(k.rows(), heads_ * key_width_, "tokens x key heads times key width");
    detail::argument(call, "V", v)
        .require_shape(k.rows(), heads_ * value_width_, "tokens x key heads times value width");
    const detail::token_counts each = checked_counts(call, counts, k.rows());
    for (index_t row = 0; row < batch(); ++row) {
      if (each[row] > capacity_ - length(row)) {
        detail::refuse(call,
                       "the cache is full: sequence %" PRId64 " has %" PRId64 " of %" PRId64
                       " tokens, and cannot take %" PRId64 " more",
                       row, length(row), capacity_, each[row]);
      }
    }
    const detail::fp_mode_guard mode;
    for (index_t row = 0, first = 0; row < batch(); first += each[row++]) {
      if (each[row] == 0) continue;
      layout().append(ctx.target(), row, detail::grid_of(k.slice_rows(first, each[row])),
                      detail::grid_of(v.slice_rows(first, each[row])), each[row]);
    }
  }

  SAMEBITS_PER_BUILD void append(matrix_view<const T> k, matrix_view<const T> v, integers_view counts = {}) {
    append(context(), k, v, counts);
  }

  /// Keeps the first `length` tokens of one sequence, as after a rejected guess.
  SAMEBITS_PER_BUILD void truncate(detail::any_index sequence, detail::any_index length) {
    const char* const call = "key_value_cache::truncate";
    index_t& held = checked_sequence(call, sequence).length;
    if (length < 0 || length > held)
      detail::refuse(call, "length is %" PRId64 ", but must be from 0 to the sequence's %" PRId64, length.value, held);
    held = length;
  }

  /// The queries are those of each sequence's last tokens, which must have been appended. Q is tokens x heads times
  /// key width, where the heads are a multiple of the key heads, and `out` is tokens x heads times value width.
  SAMEBITS_PER_BUILD void attend(const context& ctx, matrix_view<const T> q, matrix_view<T> out,
                                 const cached_attention_options<T>& options = {}) const {
    const char* const call = "key_value_cache::attend";
    const detail::argument queries(call, "Q", q);
    const detail::argument outputs(call, "out", out);
    if (q.cols() == 0 || q.cols() % (heads_ * key_width_) != 0) {
      detail::refuse(
          call, "Q is %" PRId64 " wide, but its heads of %" PRId64 " must be a multiple of the %" PRId64 " key heads",
          q.cols(), key_width_, heads_);
    }
    const index_t heads = q.cols() / key_width_;
    outputs.require_shape(q.rows(), heads * value_width_, "tokens x heads times value width");
    outputs.require_apart(queries, detail::argument(call, "counts in bytes", detail::bytes_of(options.counts)));
    detail::check_window(call, options.window);
    const detail::token_counts each = checked_counts(call, options.counts, q.rows());
    index_t most_queries = 0;
    index_t most_keys = 0;
    for (index_t row = 0; row < batch(); ++row) {
      if (each[row] > length(row)) {
        detail::refuse(call,
                       "sequence %" PRId64 " has %" PRId64 " queries, but holds %" PRId64 " tokens: append them first",
                       row, each[row], length(row));
      }
      most_queries = detail::greatest(most_queries, each[row]);
      most_keys = detail::greatest(most_keys, length(row));
    }
    if (out.empty()) return;
    const detail::cached_attention<Stored> run(layout(), heads, most_queries, most_keys);
    void* const lent = options.scratch == nullptr
                           ? nullptr
                           : detail::workspace_access::claim(call, *options.scratch, run.scratch_bytes(ctx.target()),
                                                             batch_, most_queries);
    run.run(ctx, q, out, each, options.scale, options.window.value_or(capacity_), lent);
  }

  SAMEBITS_PER_BUILD void attend(matrix_view<const T> q, matrix_view<T> out,
                                 const cached_attention_options<T>& options = {}) const {
    attend(context(), q, out, options);
  }

  /// Scratch for `attend` with so many heads of queries, and up to `max_tokens` of each sequence. Caches of the same
  /// sizes may share it.
  SAMEBITS_PER_BUILD workspace prepare(detail::any_index heads, detail::any_index max_tokens) const {
    const char* const call = "key_value_cache::prepare";
    if (heads < 1 || max_tokens < 0)
      detail::refuse(call, "heads is %" PRId64 " and max_tokens %" PRId64 ", but they must be positive", heads.value,
                     max_tokens.value);
    detail::check_key_heads(call, heads, heads_);
    const detail::cached_attention<Stored> run(layout(), heads, max_tokens, capacity_);
    return detail::workspace_access::make(run.scratch_bytes(detail::best_isa()), batch_, max_tokens);
  }

 private:
  SAMEBITS_INLINE detail::cache_layout<Stored> layout() const {
    return {memory_.data(), batch_, capacity_, heads_, {key_width_, value_width_}};
  }

  SAMEBITS_PER_BUILD index_t checked_bytes() const {
    const char* const call = "key_value_cache";
    const auto require_positive = [&](const char* name, index_t size) {
      if (size < 1 || size > index_t{1} << 40)
        detail::refuse(call, "%s is %" PRId64 ", but must be from 1 to 2^40", name, size);
    };
    require_positive("batch", batch_);
    require_positive("capacity", capacity_);
    require_positive("key_heads", heads_);
    require_positive("key_width", key_width_);
    require_positive("value_width", value_width_);
    index_t size = 0;
    if (__builtin_mul_overflow(batch_, heads_, &size) || __builtin_mul_overflow(size, capacity_ + 32, &size) ||
        __builtin_mul_overflow(size, key_width_ + value_width_ + 16, &size) || size > index_t{1} << 56)
      detail::refuse(call, "its sizes together are too large for any memory");
    return detail::cache_layout<Stored>{nullptr, batch_, capacity_, heads_, {key_width_, value_width_}}.bytes();
  }

  SAMEBITS_PER_BUILD detail::cached_sequence& checked_sequence(const char* call, index_t sequence) const {
    if (sequence < 0 || sequence >= batch())
      detail::refuse(call, "sequence is %" PRId64 ", but the cache has %" PRId64, sequence, batch());
    return layout().sequence(sequence);
  }

  SAMEBITS_PER_BUILD detail::token_counts checked_counts(const char* call, const integers_view& counts,
                                                         index_t tokens) const {
    if (batch() == 0) detail::refuse(call, "the cache was moved from");
    if (!counts.given()) {
      if (tokens % batch_ != 0)
        detail::refuse(call, "%" PRId64 " tokens do not divide among %" PRId64 " sequences: give their counts", tokens,
                       batch_);
      return {counts, tokens / batch_};
    }
    if (counts.size() != batch_)
      detail::refuse(call, "counts is %" PRId64 " long, but the cache has %" PRId64 " sequences", counts.size(),
                     batch_);
    index_t left = tokens;
    for (index_t row = 0; row < batch_ && left >= 0; ++row) {
      if (counts[row] < 0)
        detail::refuse(call, "counts[%" PRId64 "] is %" PRId64 ", which is negative", row, counts[row]);
      left -= counts[row];
    }
    if (left != 0) detail::refuse(call, "counts must add up to the %" PRId64 " tokens", tokens);
    return {counts, 0};
  }

  index_t batch_;
  index_t capacity_;
  index_t heads_;
  index_t key_width_;
  index_t value_width_;
  detail::aligned_buffer memory_;
};

}  // namespace samebits
