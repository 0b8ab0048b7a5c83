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
    sizes().check_sequence("key_value_cache::length", sequence);
    return lengths()(sequence);
  }

  /// K is tokens x key heads times key width, and V likewise. `counts` gives the tokens of each sequence, and by
  /// default all have as many.
  SAMEBITS_PER_BUILD void append(const context& ctx, matrix_view<const T> k, matrix_view<const T> v,
                                 integers_view counts = {}) {
    const detail::token_counts each = sizes().check_append(k, v, counts, lengths());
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
    sizes().check_truncate(sequence, length, lengths());
    layout().sequence(sequence).length = length;
  }

  /// The queries are those of each sequence's last tokens, which must have been appended. Q is tokens x heads times
  /// key width, where the heads are a multiple of the key heads, and `out` is tokens x heads times value width.
  SAMEBITS_PER_BUILD void attend(const context& ctx, matrix_view<const T> q, matrix_view<T> out,
                                 const cached_attention_options<T>& options = {}) const {
    const char* const call = "key_value_cache::attend";
    const auto [heads, each, most_queries, most_keys] =
        sizes().check_attend(q, out, options.counts, options.window, lengths());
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
    detail::key_cache_sizes{batch_, capacity_, heads_, key_width_, value_width_}.check_sizes();
    return detail::cache_layout<Stored>{nullptr, batch_, capacity_, heads_, {key_width_, value_width_}}.bytes();
  }

  SAMEBITS_PER_BUILD detail::key_cache_sizes sizes() const {
    return {batch(), capacity_, heads_, key_width_, value_width_};
  }
  SAMEBITS_PER_BUILD auto lengths() const {
    return [this](index_t row) { return layout().sequence(row).length; };
  }

  index_t batch_;
  index_t capacity_;
  index_t heads_;
  index_t key_width_;
  index_t value_width_;
  detail::aligned_buffer memory_;
};

}  // namespace samebits
