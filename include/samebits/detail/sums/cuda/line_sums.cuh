// The kernels and the driver of `pairwise` and `kahan` sums of one or many lines.
#pragma once

#include "samebits/detail/sums/cuda/column_sums.cuh"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

/// A group of warps sums one share of one line.
template <class Method, class Source>
struct ordered_shares_kernel {
  using T = typename Source::element;
  using sums = warp_sums<Method, T>;
  static constexpr int most_warps = tuning::ordered_sum.threads / warp_size;
  static constexpr int most_threads = most_warps * warp_size;
  static constexpr int least_blocks = tuning::ordered_sum.blocks;

  Source source;
  sum_sink<T> sink;
  warp_group team;
  index_t share;
  index_t shares;
  /// If a line has several shares.
  typename sums::partial* subtrees;

  SAMEBITS_DEVICE void operator()() const {
    for (index_t task = team.first_task(); task < source.lines() * shares; task += team.task_stride()) {
      const index_t first = task % shares * share;
      const auto terms = source.line(task / shares);
      constexpr int in_flight =
          static_cast<int>(tuning::sum_bytes_in_flight / sizeof(T)) / (Source::has_products ? 2 : 1);
      const auto root = sums::template over_terms<in_flight>(
          team, least(share, terms.size() - first), [&](typename sums::partial p, index_t k) {
            const term<T> next = terms[first + k];
            if constexpr (Source::has_products) {
              return sums::order::template add<true>(p, next.x, next.y);
            } else {
              return sums::order::template add<true>(p, next.x);
            }
          });
      if (team.rank() == 0 && shares == 1) sink.write(task, sums::order::result(root));
      if (team.rank() == 0 && shares > 1) subtrees[task] = root;
    }
  }
};

template <class Method, class T>
struct ordered_roots_kernel {
  using sums = warp_sums<Method, T>;
  static constexpr int most_threads = warp_group::most_warps * warp_size;
  static constexpr int least_blocks = 1;

  const typename sums::partial* subtrees;
  index_t shares;
  sum_sink<T> sink;
  warp_group team;

  SAMEBITS_DEVICE void operator()() const {
    for (index_t line = team.first_task(); line < sink.out.size(); line += team.task_stride()) {
      const auto root = sums::over_subtrees(team, subtrees + line * shares, shares);
      if (team.rank() == 0) sink.write(line, sums::order::result(root));
    }
  }
};

/// Cuts each line into about `wanted` aligned subtrees of at least `least_share` blocks. `launch(share, shares,
/// subtrees)` sums them, and writes the results itself if a line has just one.
template <class Method, class T, class Launch>
void sum_in_shares(queue& q, index_t blocks, index_t wanted, index_t least_share, const sum_sink<T>& sink,
                   Launch launch) {
  using partial = typename warp_sums<Method, T>::partial;
  const index_t share = greatest(power_of_two_from(divide_up(blocks, greatest(wanted, 1))), least_share);
  const index_t shares = divide_up(blocks, share);
  const stream_scratch scratch(q, shares == 1 ? 0 : sink.out.size() * shares * size_of<partial>);
  launch(share * sum_block, shares, scratch.data<partial>());
  if (shares == 1) return;
  const warp_group joiners = warp_group::for_pieces(divide_up(shares, warp_size));
  q.launch(ordered_roots_kernel<Method, T>{scratch.data<partial>(), shares, sink, joiners},
           joiners.shape_for(sink.out.size()));
}

template <class Method, class Source>
void sum_lines(queue& q, Method /*method*/, const Source& source, const sum_sink<typename Source::element>& sink) {
  using T = typename Source::element;
  const index_t lines = source.lines();
  if (lines == 0) return;
  const index_t blocks = greatest(divide_up(source.length(), sum_block), 1);
  const index_t processors = q.limits().processors;
  if constexpr (std::same_as<Source, value_source<T>>) {
    using kernel = column_shares_kernel<Method, T>;
    const matrix_view<const T>& values = source.values;
    const index_t groups = divide_up(lines, kernel::block_lines);
    const bool are_side_by_side =
        lines >= kernel::warp_lines && absolute(values.row_step()) < absolute(values.col_step());
    if (are_side_by_side && 2 * groups * blocks >= processors) {
      const index_t wanted = processors * tuning::column_sum_blocks / groups;
      return sum_in_shares<Method>(q, blocks, wanted, 1, sink, [&](index_t share, index_t shares, auto* subtrees) {
        q.launch(kernel{values, sink, share, shares, subtrees}, {groups * shares, kernel::most_threads});
      });
    }
  }
  using kernel = ordered_shares_kernel<Method, Source>;
  const warp_group team = warp_group::for_pieces(blocks, kernel::most_warps);
  sum_in_shares<Method>(q, blocks, processors * tuning::ordered_sum_blocks / lines, team.warps, sink,
                        [&](index_t share, index_t shares, auto* subtrees) {
                          q.launch(kernel{source, sink, team, share, shares, subtrees}, team.shape_for(lines * shares));
                        });
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device
