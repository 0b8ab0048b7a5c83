// A block of queries against one head's keys: its scores, its weights and its outputs.
//
// The queries share their products with the values, whichever keys each sees. A query's sums run over its own blocks
// of 256 keys. So product number b spans every query's block b, and each query has weights of 0 outside its own, which
// change no bit if the values are finite. Otherwise a query takes products of its own.
#pragma once

#include <optional>

#include "samebits/detail/attention/driver/key_sources.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

/// Which of the caller's keys the places of the queries leave them.
struct key_reach {
  bool causal;
  /// The key that is level with query 0.
  index_t level;
  index_t window;
};

struct query_block_sizes {
  index_t rows;
  index_t keys;
  head_widths widths;
  bool has_bias;
  bool has_window;
};

/// Its rows are added one head at a time, and then run together.
template <class E>
class query_block {
  using T = computed_as<E>;

 public:
  query_block(isa target, const query_block_sizes& most, T scale, scratch_layout& pieces)
      : target_(target),
        kernels_(kernels_for<attention_kernels<T>>(target)),
        mover_(target),
        widths_(most.widths),
        scale_(scale),
        // An odd number of cache lines, so that the rows fall in different sets.
        key_step_(round_up(most.keys, 2 * panel_width<T>) + panel_width<T>),
        value_step_(most.widths.template value_step<T>()),
        most_blocks_(divide_up(most.keys, blocked_order::depth)),
        rows_(pieces.take<query_row>(most.rows)),
        starts_(pieces.take<index_t>(most.rows * most_blocks_)),
        queries_(pieces.take<T>(most.rows * widths_.key)),
        weights_(pieces.take<T>(most.rows * key_step_)),
        shifted_(pieces.take<T>((most.has_bias || most.has_window) && most.rows > 1 ? most.rows * key_step_ : 0)),
        sums_(pieces.take<T>(most.rows * value_step_)),
        bias_(pieces.take<T>(most.has_bias ? most.keys : 0)),
        seen_(pieces.take<index_t>(most.has_bias ? most.keys : 0)),
        gathered_(pieces.take<T>(most.has_bias ? least(most.keys, blocked_order::depth) * value_step_ : 0)) {}

  /// `count` queries from number `first` on. `bias` may have no data.
  void add(const grid<const E>& queries, const grid<const T>& bias, const grid<E>& out, index_t first, index_t count) {
    if (widths_.key > 0)
      mover_.copy(queries.from(first, 0), grid<T>{queries_ + count_ * widths_.key, widths_.key, 1}, count, widths_.key);
    for (index_t i = 0; i < count; ++i) {
      rows_[count_++] = {
          first + i, bias.data == nullptr ? bias : bias.from(first + i, 0), out.from(first + i, 0), count - i, {}, 0,
          {}};
    }
  }

  /// It leaves the block empty.
  template <class Source>
  void run(const Source& source, const key_reach& reach) {
    const bool are_alike = find_ranges(source.kept, reach);
    if (end_ > first_) {
      if (widths_.key == 0) clear(weights_, count_ * key_step_);
      if (widths_.key > 0)
        source.multiply_keys(row_major<const T>(queries_, count_, widths_.key), first_, end_, {weights_, key_step_, 1});
    }
    const bool shares = are_alike || source.takes_zero_weights();
    for (index_t i = 0; i < count_; ++i) {
      find_weights(source.kept, i);
      if (!shares && rows_[i].range.has_holes) {
        weigh_gathered(source, i);
        continue;
      }
      spread_weights(i);
      if (!shares) weigh(source, i, 1);
    }
    if (shares && is_worth_sharing()) {
      weigh(source, 0, count_);
    } else {
      for (index_t i = 0; shares && i < count_; ++i) weigh(source, i, 1);
    }
    write();
    count_ = 0;
  }

 private:
  struct query_row {
    index_t query;
    grid<const T> bias;
    grid<E> out;
    /// The rows from this one on whose outputs follow each other.
    index_t run;
    key_range range;
    index_t seen;
    T total;
  };

  static void clear(T* data, index_t count) { __builtin_memset(data, 0, static_cast<std::size_t>(count) * sizeof(T)); }
  T* weight_at(index_t i, index_t key) const { return weights_ + i * key_step_ + (key - first_); }

  /// The row's biases over its range.
  const T* biases_of(const kept_keys& kept, const query_row& row) const {
    const index_t begin = row.range.begin;
    if (kept.list == nullptr && row.bias.col_step == 1) return row.bias.data + kept[begin];
    for (index_t j = begin; j < row.range.end; ++j) bias_[j - begin] = row.bias.data[kept[j] * row.bias.col_step];
    return bias_;
  }

  /// Returns whether all rows see the same keys, and those without holes.
  bool find_ranges(const kept_keys& kept, const key_reach& reach) {
    first_ = kept.count;
    end_ = 0;
    bool are_alike = true;
    for (index_t i = 0; i < count_; ++i) {
      key_range& range = rows_[i].range;
      const index_t after = rows_[i].query + reach.level + 1;
      range = reach.causal ? key_range{kept.count_below(after - reach.window), kept.count_below(after), false}
                           : key_range{0, kept.count, false};
      if (rows_[i].bias.data != nullptr && range.end > range.begin) {
        const key_range left = kernels_.visible(biases_of(kept, rows_[i]), range.end - range.begin);
        range = {range.begin + left.begin, range.begin + left.end, left.has_holes};
      }
      are_alike &= !range.has_holes && range.begin == rows_[0].range.begin && range.end == rows_[0].range.end;
      if (range.end == range.begin) continue;
      first_ = least(first_, range.begin / panel_width<T> * panel_width<T>);
      end_ = greatest(end_, range.end);
    }
    return are_alike;
  }

  /// It leaves them side by side at the start of the row's range, and the places of any with holes in `seen_`.
  void find_weights(const kept_keys& kept, index_t i) {
    query_row& row = rows_[i];
    const index_t span = row.seen = row.range.end - row.range.begin;
    if (span == 0) return;
    T* const weights = weight_at(i, row.range.begin);
    const T* bias = row.bias.data == nullptr ? nullptr : biases_of(kept, row);
    if (row.range.has_holes) {
      // Without a branch, which a random mask would defeat.
      index_t seen = 0;
      for (index_t j = 0; j < span; ++j) {
        const T given = bias[j];
        weights[seen] = weights[j];
        bias_[seen] = given;
        seen_[seen] = j;
        seen += is_minus_infinity(given) ? 0 : 1;
      }
      row.seen = seen;
      bias = bias_;
    }
    row.total = kernels_.weights(weights, bias, row.seen, scale_);
  }

  /// Puts each weight at its key and zeros elsewhere, and notes where each of the row's blocks starts.
  void spread_weights(index_t i) {
    const query_row& row = rows_[i];
    if (row.seen == 0) return clear(weights_ + i * key_step_, greatest(end_ - first_, 0));
    const index_t begin = row.range.begin;
    T* const weights = weight_at(i, begin);
    clear(weight_at(i, first_), begin - first_);
    clear(weights + row.seen, end_ - begin - row.seen);
    for (index_t t = row.seen - 1; row.range.has_holes && t >= 0; --t) {
      const T weight = weights[t];
      weights[t] = from_bits<T>(0);
      weights[seen_[t]] = weight;
    }
    for (index_t t = 0; t < row.seen; t += blocked_order::depth)
      starts_[i * most_blocks_ + t / blocked_order::depth] = begin + (row.range.has_holes ? seen_[t] : t);
  }

  /// Empty if the row has fewer blocks.
  key_range block_of(index_t i, index_t block) const {
    const query_row& row = rows_[i];
    const auto start = [&](index_t b) {
      return b * blocked_order::depth < row.seen ? starts_[i * most_blocks_ + b] : row.range.end;
    };
    return {start(block), start(block + 1), false};
  }

  key_range span_of_blocks(index_t first, index_t count, index_t block) const {
    key_range all = {end_, 0, false};
    for (index_t i = first; i < first + count; ++i) {
      const key_range own = block_of(i, block);
      if (own.end > own.begin) all = {least(all.begin, own.begin), greatest(all.end, own.end), false};
    }
    return all;
  }

  /// Rows whose blocks lie far apart would multiply mostly zeros. A row alone multiplies at a quarter of the speed.
  bool is_worth_sharing() const {
    index_t shared = 0;
    index_t alone = 0;
    for (index_t i = 0; i < count_; ++i) alone += rows_[i].range.end - rows_[i].range.begin;
    for (index_t block = 0; block < most_blocks_; ++block) {
      const key_range all = span_of_blocks(0, count_, block);
      if (all.end <= all.begin) break;
      shared += count_ * (all.end - all.begin);
    }
    return shared <= 4 * alone;
  }

  block_product<T> weighing(const T* weights, index_t first, index_t count, index_t depth, bool continues) const {
    const grid<T> sums = {sums_ + first * value_step_, value_step_, 1};
    return {count,
            widths_.value,
            depth,
            {weights, key_step_, 1},
            nullptr,
            {},
            {continues ? sums.data : nullptr, value_step_, 1},
            sums,
            1,
            1,
            false};
  }

  template <class Source>
  void weigh(const Source& source, index_t first, index_t count) const {
    for (index_t block = 0; block < most_blocks_; ++block) {
      const key_range all = span_of_blocks(first, count, block);
      if (all.end <= all.begin) return;
      const T* const weights =
          has_others_within(first, count, block, all) ? isolate(block, all) : weight_at(first, all.begin);
      source.multiply_values(weighing(weights, first, count, all.end - all.begin, block > 0), all.begin);
    }
  }

  /// Whether some row has weights of its other blocks in `all`.
  bool has_others_within(index_t first, index_t count, index_t block, const key_range& all) const {
    for (index_t i = first; i < first + count; ++i) {
      const key_range own = block_of(i, block);
      const key_range& whole = rows_[i].range;
      if (own.begin > greatest(all.begin, whole.begin) || own.end < least(all.end, whole.end)) return true;
    }
    return false;
  }

  const T* isolate(index_t block, const key_range& all) const {
    for (index_t i = 0; i < count_; ++i) {
      const key_range own = block_of(i, block);
      T* const to = shifted_ + i * key_step_;
      clear(to, all.end - all.begin);
      if (own.end > own.begin)
        __builtin_memcpy(to + (own.begin - all.begin), weight_at(i, own.begin),
                         static_cast<std::size_t>(own.end - own.begin) * sizeof(T));
    }
    return shifted_;
  }

  template <class Source>
  void weigh_gathered(const Source& source, index_t i) const {
    const query_row& row = rows_[i];
    for (index_t t = 0; t < row.seen; t += blocked_order::depth) {
      const index_t depth = least(blocked_order::depth, row.seen - t);
      if (value_step_ != widths_.value) clear(gathered_, depth * value_step_);
      for (index_t j = 0; j < depth; ++j)
        source.copy_value(row.range.begin + seen_[t + j], gathered_ + j * value_step_);
      block_product<T> block = weighing(weight_at(i, row.range.begin) + t, i, 1, depth, t > 0);
      block.b = {gathered_, value_step_, panel_width<T>};
      kernels_for<product_kernels<T>>(target_).multiply(block);
    }
  }

  void write() const {
    for (index_t i = 0; i < count_; ++i) {
      T* const sums = sums_ + i * value_step_;
      rows_[i].seen > 0 ? kernels_.outputs(sums, widths_.value, rows_[i].total) : clear(sums, widths_.value);
    }
    for (index_t i = 0; i < count_; i += rows_[i].run)
      mover_.copy(grid<const T>{sums_ + i * value_step_, value_step_, 1}, rows_[i].out, rows_[i].run, widths_.value);
  }

  isa target_;
  const attention_kernels<T>& kernels_;
  copier<E> mover_;
  head_widths widths_;
  T scale_;
  index_t key_step_;
  index_t value_step_;
  index_t most_blocks_;
  query_row* rows_;
  index_t count_ = 0;
  /// The keys that the rows' weights cover.
  index_t first_ = 0;
  index_t end_ = 0;
  index_t* starts_;
  T* queries_;
  T* weights_;
  /// The weights of one product, where the rows' blocks overlap.
  T* shifted_;
  T* sums_;
  /// For the row in hand.
  T* bias_;
  index_t* seen_;
  T* gathered_;
};

/// The queries of the heads that share one head of keys, cut into blocks.
struct query_cut {
  index_t queries;
  index_t members;

  index_t members_at_once() const { return least(members, tuning::attention_queries); }
  index_t queries_at_once() const { return least(queries, tuning::attention_queries / members_at_once()); }
  index_t rows() const { return queries_at_once() * members_at_once(); }
  index_t blocks() const { return queries == 0 ? 0 : divide_up(queries, queries_at_once()); }

  /// Takes every `shares`-th block from `share` on, which balances a causal mask. `add(member, first, count)` adds
  /// queries to the block, and `run()` runs it.
  template <class Add, class Run>
  void for_share(index_t share, index_t shares, Add add, Run run) const {
    for (index_t block = share; block < blocks(); block += shares) {
      const index_t first = block * queries_at_once();
      for (index_t member = 0; member < members; ++member) {
        add(member, first, least(queries_at_once(), queries - first));
        if ((member + 1) % members_at_once() == 0 || member + 1 == members) run();
      }
    }
  }
};

template <class T>
T scale_or_default(isa target, const std::optional<T>& scale, index_t key_width) {
  return scale ? *scale : kernels_for<attention_kernels<T>>(target).default_scale(key_width);
}

/// The threads that are worth using for so many pairs of a query and a key, in each head.
inline team attention_team(const context& ctx, index_t heads, index_t queries, index_t keys, head_widths widths) {
  return team(ctx).for_work(heads, greatest(queries, tuning::least_product_side), keys,
                            widths.key + widths.value + tuning::function_cost);
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD
