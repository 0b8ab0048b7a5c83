// The kernel of `pairwise` and `kahan` sums whose lines lie side by side, as the columns of a row-major matrix do.
//
// With a warp on one such line, each lane would load from another cache line. Here a warp takes eight lines, and each
// of a line's four threads holds eight of the contract's lanes.
#pragma once

#include "samebits/detail/sums/cuda/ordered_sum.cuh"
#include "samebits/detail/sums/cuda/terms.cuh"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

template <class Method, class T>
struct column_shares_kernel {
  using order = sum_order<Method>;
  using partial = typename warp_sums<Method, T>::partial;
  static constexpr int most_threads = tuning::column_sum.threads;
  static constexpr int least_blocks = tuning::column_sum.blocks;
  static constexpr int line_threads = 4;
  static constexpr int warp_lines = warp_size / line_threads;
  static constexpr int block_lines = most_threads / line_threads;

  matrix_view<const T> values;
  sum_sink<T> sink;
  index_t share;
  index_t shares;
  /// If a line has several shares.
  partial* subtrees;

  SAMEBITS_HD index_t groups() const { return divide_up(values.rows(), block_lines); }

  SAMEBITS_DEVICE void operator()() const {
    for (index_t task = block_index(); task < groups() * shares; task += grid_blocks()) {
      const index_t part = task / groups();
      const index_t line =
          (task - part * groups()) * block_lines + warp_index() * warp_lines + lane_index() % warp_lines;
      // Threads past the last line repeat it, since the whole warp takes part in a fold.
      const partial root = over_blocks(row_of(values, least(line, values.rows() - 1)), part * share);
      if (line >= values.rows() || lane_index() >= warp_lines) continue;
      if (shares == 1) sink.write(line, order::result(root));
      if (shares > 1) subtrees[line * shares + part] = root;
    }
  }

 private:
  static constexpr int own_lanes = sum_lanes / line_threads;

  SAMEBITS_DEVICE partial over_blocks(const vector_view<const T>& x, index_t first) const {
    partial waiting[32];
    index_t leaves = 0;
    for (index_t k = first; k < least(x.size(), first + share); k += sum_block) {
      partial leaf = over_block(x, k + lane_index() / warp_lines, least(x.size(), k + sum_block));
      const int level = climb_tree(leaves++, [&](int below) { leaf = order::join(waiting[below], leaf); });
      waiting[level] = leaf;
    }
    partial root = {};
    close_tree(leaves, [&](int level) { root = order::join(waiting[level], root); });
    return root;
  }

  SAMEBITS_DEVICE static partial over_block(const vector_view<const T>& x, index_t k, index_t end) {
    constexpr int in_flight = tuning::sum_bytes_in_flight / sizeof(T);
    partial lanes[own_lanes] = {};
    const auto add = [&](int i) {
      lanes[i % own_lanes] = order::template add<true>(lanes[i % own_lanes], one_lane<T>{x[k + i * line_threads]});
    };
    for (; k + (in_flight - 1) * line_threads < end; k += in_flight * line_threads) {
      SAMEBITS_UNROLL
      for (int i = 0; i < in_flight; ++i) add(i);
    }
    SAMEBITS_UNROLL
    for (int i = 0; i < in_flight - 1; ++i) {
      if (k + i * line_threads < end) add(i);
    }
    SAMEBITS_UNROLL
    for (int distance = own_lanes / 2; distance > 0; distance /= 2) {
      SAMEBITS_UNROLL
      for (int i = 0; i < distance; ++i) lanes[i] = order::join(lanes[i], lanes[i + distance]);
    }
    SAMEBITS_UNROLL
    for (int distance = warp_size / 2; distance >= warp_lines; distance /= 2)
      lanes[0] = order::join(lanes[0], value_of_lane(lanes[0], lane_index() ^ distance));
    return lanes[0];
  }
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device
