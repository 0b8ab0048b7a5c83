// Attention for few queries, spread over the device by its keys. It stores the scores, and reads keys and values that
// may be 16-bit.
//
// A line is one query of one head. Its launches find the scores, drop those that a mask or a bias hides, turn them into
// weights, weigh each block of 256 values, and join the blocks.
#pragma once

#include "samebits/detail/attention/cuda/attention_rules.cuh"
#include "samebits/detail/gpu/items.cuh"
#include "samebits/detail/products/cuda/warp_dots.cuh"
#include "samebits/detail/rows/cuda/row_kernels.cuh"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

template <class T>
struct spread_attention {
  sequence_view<const T> q;
  sequence_view<const any_stored<T>> k;
  sequence_view<const any_stored<T>> v;
  sequence_view<T> out;
  attention_rules<T> rules;
  /// The keys of each row, or null if all have as many as `k`.
  const index_t* lengths = nullptr;

  // Scratch. For each line: the scores of the keys that it reaches, which become the weights of those that it sees.
  T* weights = nullptr;
  T* totals = nullptr;
  T* blocks = nullptr;
  /// If keys may be hidden: how many each line sees, and which of those that it reaches.
  index_t* counts = nullptr;
  int* seen = nullptr;

  struct line {
    index_t row;
    index_t head;
    index_t query;
    index_t key_row;
    index_t key_head;
    index_t first_key;
    index_t reached;
  };

  SAMEBITS_HD bool hides_keys() const { return rules.mask.given() || !rules.bias.empty(); }
  SAMEBITS_HD index_t lines() const { return q.batch() * rules.heads * q.steps(); }
  /// So many adjacent lines have the same keys.
  SAMEBITS_HD index_t sharers() const { return rules.batch_group * rules.group * q.steps(); }
  SAMEBITS_HD index_t key_width() const { return q.width() / rules.heads; }
  SAMEBITS_HD index_t value_width() const { return out.width() / rules.heads; }
  SAMEBITS_HD index_t most_reached() const { return rules.causal ? rules.window : k.steps(); }
  SAMEBITS_HD index_t most_blocks() const { return divide_up(most_reached(), blocked_order::depth); }

  /// Whether its scratch can be counted, and takes at most `bytes`.
  bool fits_in(index_t bytes) const {
    if (most_reached() + most_blocks() * least(value_width(), bytes) > bytes / lines()) return false;
    scratch_layout counted;
    spread_attention(*this).take_scratch(counted);
    return counted.used() <= bytes;
  }

  void take_scratch(scratch_layout& pieces) {
    weights = pieces.take<T>(lines() * most_reached());
    totals = pieces.take<T>(lines());
    blocks = pieces.take<T>(lines() * most_blocks() * value_width());
    if (!hides_keys()) return;
    counts = pieces.take<index_t>(lines());
    seen = pieces.take<int>(lines() * most_reached());
  }

  SAMEBITS_DEVICE line line_at(index_t number) const {
    const index_t key_heads = rules.heads / rules.group;
    const index_t key_row = number / sharers() / key_heads;
    const index_t key_head = number / sharers() % key_heads;
    const index_t sharer = number % sharers() / q.steps();
    const index_t query = number % q.steps();
    const index_t keys = lengths == nullptr ? k.steps() : lengths[key_row];
    const index_t level = query + keys - q.steps();
    return {key_row * rules.batch_group + sharer / rules.group,
            key_head * rules.group + sharer % rules.group,
            query,
            key_row,
            key_head,
            rules.first_key(level),
            greatest(rules.end_of_keys(level, keys) - rules.first_key(level), 0)};
  }

  SAMEBITS_DEVICE one_lane<T> added(const line& own, index_t key) const {
    return rules.added(rules.bias_plane(own.row * rules.heads + own.head), own.query, key);
  }
  SAMEBITS_DEVICE index_t count_of(index_t number) const {
    return hides_keys() ? counts[number] : line_at(number).reached;
  }
};

/// A warp takes 32 keys, and up to four of the lines that share them.
template <class T>
struct scores_kernel : warp_dots<T> {
  using dots = warp_dots<T>;
  using V = one_lane<T>;
  static constexpr int least_blocks = tuning::attention_blocks;

  spread_attention<T> all;

  SAMEBITS_HD index_t groups() const { return divide_up(all.sharers(), dots::rows); }
  /// Each further query reaches one key further.
  SAMEBITS_HD index_t strips() const {
    return divide_up(least(all.most_reached() + all.q.steps() - 1, all.k.steps()), warp_size);
  }
  SAMEBITS_HD index_t tasks() const { return all.lines() / all.sharers() * strips() * groups(); }

  SAMEBITS_DEVICE void operator()() const {
    const warp_group alone = {1};
    for (index_t task = alone.first_task(); task < tasks(); task += alone.task_stride()) {
      const index_t first_sharer = task / groups() / strips() * all.sharers();
      const index_t within = task % groups() * dots::rows;
      const auto earliest = all.line_at(first_sharer);
      const index_t first_key = earliest.first_key + task / groups() % strips() * warp_size;
      const index_t keys = (all.lengths == nullptr ? all.k.steps() : all.lengths[earliest.key_row]) - first_key;
      if (keys <= 0) continue;
      const auto& k = all.k;
      const index_t offset = first_key * k.time_step() + earliest.key_row * k.row_step() +
                             earliest.key_head * all.key_width() * k.col_step();
      score(
          first_sharer + within, least(all.sharers() - within, dots::rows), first_key + lane_index(),
          {k.data() + (k.empty() ? 0 : offset), least(keys, warp_size), all.key_width(), k.time_step(), k.col_step()});
    }
  }

 private:
  SAMEBITS_DEVICE void score(index_t first_line, index_t lines, index_t key,
                             const matrix_view<const any_stored<T>>& keys) const {
    // Lane r finds line r for all.
    const auto own = all.line_at(first_line + least(lane_index(), lines - 1));
    const auto& q = all.q;
    const index_t own_offset =
        own.query * q.time_step() + own.row * q.row_step() + own.head * keys.cols() * q.col_step();
    index_t offsets[dots::rows];
    SAMEBITS_UNROLL
    for (int r = 0; r < dots::rows; ++r) offsets[r] = value_of_lane(own_offset, r);
    V sums[dots::rows] = {};
    for (index_t k = 0; k < keys.cols(); k += blocked_order::depth) {
      V p[dots::rows] = {};
      dots::step(p, keys, [&](int r) { return r < lines ? q.data() + offsets[r] : nullptr; }, q.col_step(), k);
      SAMEBITS_UNROLL
      for (int r = 0; r < dots::rows; ++r) sums[r] = finish(blocked_order::join(sums[r], p[r]));
    }
    const V scale = all.rules.scale(keys.cols());
    SAMEBITS_UNROLL
    for (int r = 0; r < dots::rows; ++r) {
      const auto line = value_of_lane(own, r);
      if (r >= lines || key < line.first_key || key >= line.first_key + line.reached) continue;
      attention_formulas::score(sums[r], scale, all.added(line, key))
          .store(all.weights + (first_line + r) * all.most_reached() + key - line.first_key);
    }
  }
};

/// A warp moves the scores of the keys that its line sees to the front.
template <class T>
struct seen_keys_kernel {
  static constexpr int most_threads = warp_group::lone_warps * warp_size;
  static constexpr int least_blocks = 1;

  spread_attention<T> all;

  SAMEBITS_DEVICE void operator()() const {
    const warp_group alone = {1};
    for (index_t number = alone.first_task(); number < all.lines(); number += alone.task_stride()) {
      const auto line = all.line_at(number);
      T* const scores = all.weights + number * all.most_reached();
      index_t count = 0;
      for (index_t first = 0; first < line.reached; first += warp_size) {
        const index_t place = first + lane_index();
        const index_t key = line.first_key + place;
        const bool sees = place < line.reached && all.rules.shows(line.key_row, key, all.k.steps()) &&
                          !is_minus_infinity(all.added(line, key).value);
        const T score = sees ? scores[place] : 0;
        const unsigned lanes = ballot(sees);
        warp_barrier();
        const index_t to = count + count_bits(lanes & ((1U << lane_index()) - 1));
        if (sees) scores[to] = score;
        if (sees) all.seen[number * all.most_reached() + to] = static_cast<int>(place);
        count += count_bits(lanes);
      }
      if (lane_index() == 0) all.counts[number] = count;
    }
  }
};

template <class T>
struct weights_kernel {
  static constexpr int most_threads = warp_group::most_warps * warp_size;
  static constexpr int least_blocks = 1;

  spread_attention<T> all;
  warp_group team;

  SAMEBITS_DEVICE void operator()() const {
    for (index_t number = team.first_task(); number < all.lines(); number += team.task_stride()) {
      T* const scores = all.weights + number * all.most_reached();
      const shared_row<T> row = {team, {scores, all.count_of(number), 1}};
      const auto total =
          row.exponentiate(row.largest(), [&](index_t t, one_lane<T> weight) { weight.store(scores + t); });
      if (team.rank() == 0) total.store(all.totals + number);
    }
  }
};

/// A thread takes one column of one block.
template <class T>
struct weighing_kernel : item_per_thread {
  spread_attention<T> all;

  SAMEBITS_HD index_t items() const { return all.lines() * all.most_blocks() * all.value_width(); }

  SAMEBITS_DEVICE void operator()() const {
    for_each_item(items(), [&](index_t item) {
      const auto [part, col] = table_place::of(item, 0, all.value_width(), true);
      const auto [block, number] = table_place::of(part, 0, all.lines(), true);
      const auto line = all.line_at(number);
      const index_t first = block * blocked_order::depth;
      const index_t end = least(all.count_of(number), first + blocked_order::depth);
      const index_t line_start = number * all.most_reached();
      const auto& v = all.v;
      auto p = one_lane<T>::zero();
      with_stored_type(v.data(), [&](const auto* values) {
        const index_t column = line.key_row * v.row_step() + (line.key_head * all.value_width() + col) * v.col_step();
        SAMEBITS_UNROLL_BY(8)
        for (index_t t = first; t < end; ++t) {
          const index_t key = line.first_key + (all.seen == nullptr ? t : all.seen[line_start + t]);
          p = blocked_order::step(p, one_lane<T>{all.weights[line_start + t]},
                                  load_widened(values + column + key * v.time_step()));
        }
      });
      p.store(all.blocks + item);
    });
  }
};

template <class T>
struct attention_outputs_kernel : item_per_thread {
  spread_attention<T> all;

  SAMEBITS_HD index_t items() const { return all.lines() * all.value_width(); }

  SAMEBITS_DEVICE void operator()() const {
    using V = one_lane<T>;
    for_each_item(items(), [&](index_t item) {
      const auto [number, col] = table_place::of(item, 0, all.value_width(), true);
      const auto line = all.line_at(number);
      const index_t count = all.count_of(number);
      V sum = V::zero();
      SAMEBITS_UNROLL_BY(8)
      for (index_t block = 0; block < divide_up(count, blocked_order::depth); ++block)
        sum = blocked_order::join(sum, V{all.blocks[block * items() + item]});
      (count == 0 ? V::zero() : attention_formulas::output(sum, V{all.totals[number]}))
          .store(&all.out(line.query, line.row, line.head * all.value_width() + col));
    });
  }
};

template <class T>
void attend_spread(queue& q, spread_attention<T> all) {
  scratch_layout counted;
  all.take_scratch(counted);
  const stream_scratch memory(q, counted.used());
  scratch_layout pieces(memory.data());
  all.take_scratch(pieces);
  const scores_kernel<T> scores = {{}, all};
  q.launch(scores, scores.shape_for(scores.tasks()));
  if (all.hides_keys()) q.launch(seen_keys_kernel<T>{all}, warp_group{1}.shape_for(all.lines()));
  const warp_group team = warp_group::for_pieces(divide_up(all.most_reached(), sum_block));
  q.launch(weights_kernel<T>{all, team}, team.shape_for(all.lines()));
  launch_items(q, weighing_kernel<T>{{}, all});
  launch_items(q, attention_outputs_kernel<T>{{}, all});
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device
