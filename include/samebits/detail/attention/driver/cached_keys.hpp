// The memory of a cache of keys and values, and attention on it.
#pragma once

#include "samebits/detail/attention/arguments/cache_checks.hpp"
#include "samebits/detail/attention/driver/query_block.hpp"
#include "samebits/detail/runtime/workspace.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

struct cached_sequence {
  index_t length;
  /// The first token with a value that is not finite. There is none if it is not below the length.
  index_t first_special;
};

/// A view of: each sequence's lengths; then for each of its heads the keys and the values, as packed_keys has them.
template <class Stored>
struct cache_layout {
  using T = computed_as<Stored>;

  void* memory;
  index_t batch;
  index_t capacity;
  index_t heads;
  head_widths widths;

  index_t value_step() const { return widths.value_step<T>(); }
  index_t slots() const { return round_up(capacity, 2 * panel_width<T>); }
  index_t head_size() const { return slots() * (widths.key + value_step()); }
  index_t header_bytes() const { return round_up(batch * size_of<cached_sequence>, line_bytes); }
  /// With two lines that kernels may read.
  index_t bytes() const { return header_bytes() + batch * heads * head_size() * size_of<Stored> + 2 * line_bytes; }

  cached_sequence& sequence(index_t row) const { return static_cast<cached_sequence*>(memory)[row]; }
  Stored* keys(index_t row, index_t head) const {
    return reinterpret_cast<Stored*>(static_cast<char*>(memory) + header_bytes()) + (row * heads + head) * head_size();
  }
  Stored* values(index_t row, index_t head) const { return keys(row, head) + slots() * widths.key; }

  packed_keys<T, Stored> source(isa target, index_t row, index_t head) const {
    const cached_sequence& own = sequence(row);
    return {target, widths, keys(row, head), values(row, head), {own.length}, own.first_special >= own.length, true};
  }

  void append(isa target, index_t row, const grid<const T>& k, const grid<const T>& v, index_t count) const {
    const copier<driven_as<Stored>> mover(target);
    cached_sequence& own = sequence(row);
    if (own.first_special >= own.length) own.first_special = INT64_MAX;
    for (index_t head = 0; head < heads; ++head) {
      for (index_t t = 0, some = 0; t < count && widths.key > 0; t += some) {
        const index_t lane = (own.length + t) % panel_width<T>;
        some = least(panel_width<T> - lane, count - t);
        Stored* const panel = keys(row, head) + (own.length + t - lane) * widths.key;
        // Whole panels are read, and stray bits could be slow subnormals.
        if (lane == 0) clear(panel, widths.key * panel_width<T>);
        mover.copy(k.from(t, head * widths.key), grid<driven_as<Stored>>{panel + lane, 1, panel_width<T>}, some,
                   widths.key);
      }
      if (widths.value == 0) continue;
      Stored* const rows = values(row, head) + own.length * value_step();
      if (value_step() != widths.value) clear(rows, count * value_step());
      mover.copy(v.from(0, head * widths.value), grid<driven_as<Stored>>{rows, value_step(), 1}, count, widths.value);
      for (index_t t = 0; t < count && own.length + t < own.first_special; ++t) {
        if (!are_finite(rows + t * value_step())) own.first_special = own.length + t;
      }
    }
    own.length += count;
  }

 private:
  static void clear(Stored* data, index_t count) {
    __builtin_memset(static_cast<void*>(data), 0, static_cast<std::size_t>(count) * sizeof(Stored));
  }

  bool are_finite(const Stored* row) const {
    bool all = true;
    if constexpr (sixteen_bit<Stored>) {
      constexpr unsigned exponent = std::same_as<Stored, bfloat16> ? 0x7f80 : 0x7c00;
      for (index_t c = 0; c < widths.value; ++c) all &= (row[c].bits & exponent) != exponent;
    } else {
      for (index_t c = 0; c < widths.value; ++c) all &= is_finite_value(row[c]);
    }
    return all;
  }
};

template <class Stored>
class cached_attention {
  using T = computed_as<Stored>;

 public:
  cached_attention(const cache_layout<Stored>& cache, index_t heads, index_t most_queries, index_t most_keys)
      : cache_(cache),
        group_(heads / cache.heads),
        longest_{most_queries, group_},
        sizes_{longest_.rows(), most_keys, cache.widths, false, true} {}

  index_t scratch_bytes(isa target) const {
    scratch_layout counted;
    const query_block<T> unused(target, sizes_, {}, counted);
    return counted.used();
  }

  /// `lent` may be null.
  void run(const context& ctx, const matrix_view<const T>& q, const matrix_view<T>& out, const token_counts& counts,
           const std::optional<T>& given_scale, index_t window, void* lent) const {
    const fp_mode_guard mode;
    const T scale = scale_or_default(ctx.target(), given_scale, cache_.widths.key);
    const index_t all_heads = cache_.batch * cache_.heads;
    const team threads =
        attention_team(ctx, all_heads, longest_.queries * group_, least(sizes_.keys, window), cache_.widths);
    const index_t shares =
        threads.threads() == 1 ? 1 : least(longest_.blocks(), threads.threads() * tuning::tasks_per_thread);
    const auto make = [&](scratch_layout& pieces) { return query_block<T>(ctx.target(), sizes_, scale, pieces); };
    const auto work = [&](query_block<T>& block, index_t task) {
      const index_t row = task / shares / cache_.heads;
      const index_t key_head = task / shares % cache_.heads;
      const index_t length = cache_.sequence(row).length;
      index_t first_token = 0;
      for (index_t before = 0; before < row; ++before) first_token += counts[before];
      const auto add = [&](index_t member, index_t first, index_t count) {
        const index_t head = key_head * group_ + member;
        block.add(grid_of(q).from(first_token, head * cache_.widths.key), {},
                  grid_of(out).from(first_token, head * cache_.widths.value), first, count);
      };
      query_cut{counts[row], group_}.for_share(task % shares, shares, add, [&] {
        block.run(cache_.source(ctx.target(), row, key_head), {true, length - counts[row], least(window, length)});
      });
    };
    if (lent == nullptr || threads.threads() > 1) return threads.run_with_scratch(all_heads * shares, make, work);
    scratch_layout pieces(lent);
    query_block<T> block = make(pieces);
    for (index_t task = 0; task < all_heads; ++task) work(block, task);
  }

 private:
  cache_layout<Stored> cache_;
  index_t group_;
  query_cut longest_;
  query_block_sizes sizes_;
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD
