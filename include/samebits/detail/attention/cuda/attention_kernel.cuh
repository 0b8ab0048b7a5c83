// The kernel of attention. A block takes 16 queries of one head, and goes through the keys twice, 32 at a time: for
// the largest scores, and then for the weights and outputs. No score is stored.
//
// The usual single pass rescales its sums as the largest score grows, which the contract's bits do not allow.
#pragma once

#include "samebits/detail/attention/cuda/attention_rules.cuh"
#include "samebits/detail/products/cuda/line_products.cuh"
#include "samebits/detail/sums/cuda/ordered_sum.cuh"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

/// One query's sums, in a warp. They run over the keys that it sees, numbered without the others.
template <class T, int Columns>
class query_sums {
 public:
  using V = one_lane<T>;

  /// Of the lanes that see their key, those whose keys belong to the block of 256 that is under way.
  SAMEBITS_DEVICE unsigned within_block(unsigned seen) const {
    const int rank = count_bits(seen & ((1U << lane_index()) - 1));
    return seen & ballot(rank < static_cast<int>(blocked_order::depth - count_ % blocked_order::depth));
  }

  SAMEBITS_DEVICE void weigh(V weight, const V (&values)[Columns]) {
    SAMEBITS_UNROLL
    for (int c = 0; c < Columns; ++c) p_[c] = blocked_order::step(p_[c], weight, values[c]);
  }

  /// Once the keys of `lanes` are weighed: adds their weights, each in the lane of its number.
  SAMEBITS_DEVICE void count(unsigned lanes, V weight) {
    if (lanes == 0) return;
    const int rank = (lane_index() - static_cast<int>(count_ % warp_size)) & (warp_size - 1);
    const V own = value_of_lane(weight, place_of_bit(lanes, rank));
    if (rank < count_bits(lanes)) lane_sum_ = sums::order::template add<true>(lane_sum_, own);
    count_ += count_bits(lanes);
    if (count_ % blocked_order::depth == 0) end_product_block();
    if (count_ % sum_block == 0) end_sum_block();
  }

  /// Ends the sums. A query that saw no key gets zeros.
  SAMEBITS_DEVICE void outputs(V (&out)[Columns]) {
    end_product_block();
    end_sum_block();
    const V total = sums::order::result(tree_.root());
    SAMEBITS_UNROLL
    for (int c = 0; c < Columns; ++c) out[c] = count_ == 0 ? V::zero() : attention_formulas::output(acc_[c], total);
  }

 private:
  using sums = warp_sums<pairwise_t, T>;

  SAMEBITS_DEVICE void end_product_block() {
    SAMEBITS_UNROLL
    for (int c = 0; c < Columns; ++c) {
      acc_[c] = blocked_order::join(acc_[c], p_[c]);
      p_[c] = V::zero();
    }
  }

  SAMEBITS_DEVICE void end_sum_block() {
    tree_.add(fold_lanes(lane_sum_, typename sums::joiner()));
    lane_sum_ = {};
  }

  index_t count_ = 0;
  V p_[Columns] = {};
  V acc_[Columns] = {};
  typename sums::partial lane_sum_ = {};
  typename sums::tree tree_;
};

template <class T, int LaneColumns>
struct attention_kernel {
  using lines = streamed_lines<T>;
  static constexpr int most_threads = lines::warps * warp_size;
  static constexpr int least_blocks = tuning::attention_blocks;
  /// Of the output, for each lane and for a block.
  static constexpr int lane_columns = LaneColumns;
  static constexpr int columns = lane_columns * warp_size;
  static constexpr int values_at = 2 * lines::template buffer_size<1>;
  static constexpr int weights_at = values_at + warp_size * columns;
  static constexpr index_t shared_bytes = (weights_at + warp_size * lines::rows) * size_of<T>;

  sequence_view<const T> q;
  sequence_view<const T> k;
  sequence_view<const T> v;
  sequence_view<T> out;
  attention_rules<T> rules;

  SAMEBITS_HD index_t groups() const { return divide_up(q.steps(), lines::rows); }
  SAMEBITS_HD index_t strips() const { return divide_up(out.width() / rules.heads, columns); }
  SAMEBITS_HD index_t tasks() const { return groups() * strips() * rules.heads * q.batch(); }

  SAMEBITS_DEVICE void operator()() const {
    const index_t heads = rules.heads;
    const index_t group = rules.group;
    const index_t key_width = q.width() / heads;
    const index_t value_width = out.width() / heads;
    const V scale = rules.scale(key_width);
    for (index_t task = block_index(); task < tasks(); task += grid_blocks()) {
      const index_t plane = task / (groups() * strips());
      const index_t head = plane % heads;
      const index_t first_col = task / groups() % strips() * columns;
      // The last queries first: under a causal mask they take longest.
      run({plane / heads, plane / heads / rules.batch_group, (groups() - 1 - task % groups()) * lines::rows,
           rules.bias_plane(plane), head * key_width, head / group * key_width, key_width,
           head * value_width + first_col, head / group * value_width + first_col,
           static_cast<int>(least(value_width - first_col, columns)), scale});
    }
  }

 private:
  using V = one_lane<T>;
  static constexpr int queries = lines::rows_per_warp;

  struct part {
    index_t row;
    index_t key_row;
    index_t first_query;
    index_t bias_plane;
    index_t first_query_col;
    index_t first_key_col;
    index_t key_width;
    index_t first_out_col;
    index_t first_value_col;
    int value_cols;
    V scale;

    SAMEBITS_DEVICE index_t query(int own) const { return first_query + warp_index() * queries + own; }
  };

  SAMEBITS_DEVICE static auto lines_of(const sequence_view<const T>& all, index_t first, index_t row, index_t col) {
    return lines_from(all.col_step(), [&all, first, row, col](int i) {
      return first + i < all.steps() ? &all(first + i, row, col) : nullptr;
    });
  }

  /// Each lane has a key. `seen` gets the lanes whose keys each query sees.
  SAMEBITS_DEVICE void score(const part& at, index_t first_key, V (&scores)[queries], unsigned (&seen)[queries]) const {
    line_dots<T, 1, queries> dots;
    lines::add(dots, lines_of(k, first_key, at.key_row, at.first_key_col),
               lines_of(q, at.first_query, at.row, at.first_query_col), at.key_width);
    const index_t key = first_key + lane_index();
    const bool shown = key < k.steps() && rules.shows(at.key_row, key, k.steps());
    SAMEBITS_UNROLL
    for (int i = 0; i < queries; ++i) {
      const index_t level = at.query(i) + k.steps() - q.steps();
      const bool reached = shown && at.query(i) < q.steps() && key >= rules.first_key(level) &&
                           key < rules.end_of_keys(level, k.steps());
      const V added = reached ? rules.added(at.bias_plane, at.query(i), key) : V::zero();
      scores[i] = attention_formulas::score(dots.value[0][i], at.scale, added);
      seen[i] = ballot(reached && !is_minus_infinity(added.value));
    }
  }

  SAMEBITS_DEVICE static bool has_lane(unsigned lanes, int lane) { return (lanes >> lane & 1) != 0; }

  /// The 32 keys whose values are in shared memory. A query's block of 256 may end among them.
  SAMEBITS_DEVICE static void weigh(query_sums<T, lane_columns> (&sums)[queries], const V (&weights)[queries],
                                    unsigned (&seen)[queries]) {
    const T* const values = static_cast<const T*>(shared_memory()) + values_at + lane_index();
    V* const all_weights = static_cast<V*>(shared_memory()) + weights_at + warp_index() * warp_size * queries;
    SAMEBITS_UNROLL
    for (int i = 0; i < queries; ++i) all_weights[lane_index() * queries + i] = weights[i];
    warp_barrier();
    static_assert(queries == 4);
    while ((seen[0] | seen[1] | seen[2] | seen[3]) != 0) {
      unsigned now[queries];
      SAMEBITS_UNROLL
      for (int i = 0; i < queries; ++i) now[i] = sums[i].within_block(seen[i]);
      SAMEBITS_UNROLL_BY(8)
      for (int key = 0; key < warp_size; ++key) {
        V own[lane_columns];
        SAMEBITS_UNROLL
        for (int c = 0; c < lane_columns; ++c) own[c] = {values[key * columns + c * warp_size]};
        SAMEBITS_UNROLL
        for (int i = 0; i < queries; ++i) {
          if (has_lane(now[i], key)) sums[i].weigh(all_weights[key * queries + i], own);
        }
      }
      SAMEBITS_UNROLL
      for (int i = 0; i < queries; ++i) {
        sums[i].count(now[i], weights[i]);
        seen[i] &= ~now[i];
      }
    }
  }

  SAMEBITS_DEVICE void run(const part& at) const {
    const index_t first_level = at.first_query + k.steps() - q.steps();
    const index_t keys = rules.end_of_keys(first_level + lines::rows - 1, k.steps());
    const index_t first_key = rules.first_key(first_level);
    V scores[queries];
    unsigned seen[queries];
    V largest[queries];
    SAMEBITS_UNROLL
    for (V& each : largest) each = V::broadcast_bits(format<T>::infinity | format<T>::sign);
    for (index_t first = first_key; first < keys; first += warp_size) {
      score(at, first, scores, seen);
      SAMEBITS_UNROLL
      for (int i = 0; i < queries; ++i)
        largest[i] = has_lane(seen[i], lane_index()) ? larger(scores[i], largest[i]) : largest[i];
    }
    SAMEBITS_UNROLL
    for (V& each : largest) each = fold_lanes(each, [](V a, V b) { return larger(a, b); });

    query_sums<T, lane_columns> sums[queries];
    for (index_t first = first_key; first < keys; first += warp_size) {
      stage_lines(static_cast<T*>(shared_memory()) + values_at, columns, warp_size,
                  lines_of(v, first, at.key_row, at.first_value_col), 0, at.value_cols);
      score(at, first, scores, seen);
      SAMEBITS_UNROLL
      for (int i = 0; i < queries; ++i)
        scores[i] = exp_function::apply(has_lane(seen[i], lane_index()) ? row_formulas::shifted(scores[i], largest[i])
                                                                        : V::zero());
      weigh(sums, scores, seen);
      block_barrier();
    }

    SAMEBITS_UNROLL
    for (int i = 0; i < queries; ++i) {
      V results[lane_columns];
      sums[i].outputs(results);
      SAMEBITS_UNROLL
      for (int c = 0; c < lane_columns; ++c) {
        const int col = c * warp_size + lane_index();
        if (at.query(i) < q.steps() && col < at.value_cols)
          results[c].store(&out(at.query(i), at.row, at.first_out_col + col));
      }
    }
  }
};

/// It takes a head's columns together if they fit, since the scores are computed again for each further strip.
template <class T, int LaneColumns = 2>
void attend_in_blocks(const queue& work, const sequence_view<const T>& q, const sequence_view<const T>& k,
                      const sequence_view<const T>& v, const sequence_view<T>& out, const attention_rules<T>& rules) {
  using kernel = attention_kernel<T, LaneColumns>;
  if constexpr (2 * LaneColumns * size_of<T> <= tuning::attention_lane_bytes) {
    if (out.width() / rules.heads > kernel::columns &&
        attention_kernel<T, 2 * LaneColumns>::shared_bytes <= work.limits().shared_bytes)
      return attend_in_blocks<T, 2 * LaneColumns>(work, q, k, v, out, rules);
  }
  const kernel all = {q, k, v, out, rules};
  work.launch(all, {all.tasks(), kernel::most_threads, kernel::shared_bytes});
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device
