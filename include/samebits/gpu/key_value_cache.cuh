// The cache of key_value_cache.hpp. Its lengths and a call's `counts` are in host memory, so a graph that captures a
// call keeps the lengths of that moment.
#pragma once

#include <utility>

#include "samebits/detail/attention/cuda/cached_keys.cuh"
#include "samebits/gpu/context.cuh"

namespace samebits::gpu {

template <class T>
struct cached_attention_options {
  /// The tokens of each sequence. By default all have as many.
  integers_view counts = {};
  /// A query sees at most so many keys, its own included.
  std::optional<index_t> window = {};
  /// By default 1 / sqrt(key width).
  std::optional<T> scale = {};
};

/// Its calls run in the order of their streams, as any other work on device memory does.
template <detail::number_format Stored>
class key_value_cache {
  using T = detail::computed_as<Stored>;

 public:
  SAMEBITS_PER_BUILD key_value_cache(const context& ctx, const key_value_cache_options& options)
      : capacity_(options.capacity),
        heads_(options.key_heads),
        key_width_(options.key_width),
        value_width_(options.value_width.value_or(key_width_)) {
    const detail::key_cache_sizes wanted = {options.batch, capacity_, heads_, key_width_, value_width_};
    wanted.check_sizes();
    const auto q = detail::gpu_access::queue("key_value_cache", ctx);
    memory_ = detail::device::device_buffer(q.call(), detail::device::cached_keys<Stored>::bytes(wanted));
    lengths_.resize(static_cast<std::size_t>(wanted.batch));
  }
  key_value_cache(key_value_cache&&) noexcept = default;
  key_value_cache& operator=(key_value_cache&&) noexcept = default;

  SAMEBITS_INLINE index_t batch() const { return memory_ == nullptr ? 0 : std::ssize(lengths_); }
  SAMEBITS_INLINE index_t capacity() const { return capacity_; }
  SAMEBITS_PER_BUILD index_t bytes() const { return detail::device::cached_keys<Stored>::bytes(sizes()); }
  SAMEBITS_PER_BUILD index_t length(detail::any_index sequence = 0) const {
    sizes().check_sequence("key_value_cache::length", sequence);
    return lengths()(sequence);
  }

  SAMEBITS_PER_BUILD void append(const context& ctx, matrix_view<const T> k, matrix_view<const T> v,
                                 integers_view counts = {}) {
    const auto q = queue_for("key_value_cache::append", ctx, counts);
    const detail::token_counts each = sizes().check_append(k, v, counts, lengths());
    q.require_on_device("K", k);
    q.require_on_device("V", v);
    held().append(q, k, v, each);
    for (index_t row = 0; row < batch(); ++row) lengths_[static_cast<std::size_t>(row)] += each[row];
  }

  SAMEBITS_PER_BUILD void truncate(detail::any_index sequence, detail::any_index length) {
    sizes().check_truncate(sequence, length, lengths());
    lengths_[static_cast<std::size_t>(sequence)] = length;
  }

  SAMEBITS_PER_BUILD void attend(const context& ctx, matrix_view<const T> q, matrix_view<T> out,
                                 const cached_attention_options<T>& options = {}) const {
    auto work = queue_for("key_value_cache::attend", ctx, options.counts);
    const detail::cached_queries queries = sizes().check_attend(q, out, options.counts, options.window, lengths());
    work.require_on_device("Q", q);
    work.require_on_device("out", out);
    held().attend(work, q, out, queries,
                  {.heads = queries.heads,
                   .causal = true,
                   .scale = options.scale,
                   .key_heads = heads_,
                   .window = options.window});
  }

 private:
  SAMEBITS_PER_BUILD detail::key_cache_sizes sizes() const {
    return {batch(), capacity_, heads_, key_width_, value_width_};
  }
  SAMEBITS_PER_BUILD auto lengths() const {
    return [this](index_t row) { return lengths_[static_cast<std::size_t>(row)]; };
  }
  SAMEBITS_PER_BUILD detail::device::cached_keys<Stored> held() const {
    return {sizes(), static_cast<Stored*>(memory_.get()), lengths_};
  }

  SAMEBITS_PER_BUILD detail::device::queue queue_for(const char* call, const context& ctx,
                                                     const integers_view& counts) const {
    auto q = detail::gpu_access::queue(call, ctx);
    detail::device::require_on_host(q, counts, "counts");
    q.require_on_device("the cache", held().keys());
    return q;
  }

  index_t capacity_;
  index_t heads_;
  index_t key_width_;
  index_t value_width_;
  std::shared_ptr<void> memory_;
  std::vector<index_t> lengths_;
};

}  // namespace samebits::gpu
