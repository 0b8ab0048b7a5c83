// Exact cumulative sums. A thread takes a piece of a line in a long sum of its own, which it rounds after each value.
//
// If lines are few, they are cut into pieces. Two earlier launches then find the sum of all that lies before each.
#pragma once

#include "samebits/detail/gpu/items.cuh"
#include "samebits/detail/gpu/warps.cuh"
#include "samebits/detail/layouts/cuda/fixed_walk.cuh"
#include "samebits/detail/sums/formula/long_sum.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

template <class T>
using value_sum = long_sum<T, 1>;

/// With `Writes` it starts from the piece's total, and otherwise it leaves that.
template <class T, bool Writes>
struct prefix_kernel : item_per_thread {
  /// The first line. The operands of `lines` are y and x.
  vector_view<const T> x;
  vector_view<T> y;
  fixed_walk<2> lines;
  index_t piece;
  index_t pieces;
  /// For each line and piece, if there are several.
  value_sum<T>* totals;

  SAMEBITS_HD index_t items() const { return lines.size() * pieces; }

  SAMEBITS_DEVICE void operator()() const {
    for_each_item(items(), [&](index_t item) {
      const auto [part, line] = table_place::of(item, pieces, lines.size(), true);
      const walk_place<2> at = lines.at(line);
      value_sum<T> sum = {};
      if (Writes && pieces > 1) copy(totals[line * pieces + part], sum);
      for (index_t i = part * piece; i < least(x.size(), (part + 1) * piece); ++i) {
        add_term(sum, (&x[i])[at.offset[1]]);
        if constexpr (Writes) (&y[i])[at.offset[0]] = rounded(sum);
        if ((i + 1) % additions_between_carries == 0) carry(sum);
      }
      if constexpr (!Writes) {
        carry(sum);
        copy(sum, totals[line * pieces + part]);
      }
    });
  }

 private:
  /// An assignment would hold every limb in a register.
  SAMEBITS_DEVICE static void copy(const value_sum<T>& from, value_sum<T>& to) {
    SAMEBITS_UNROLL_BY(1)
    for (int i = 0; i < from.limbs; ++i) to.limb[i] = from.limb[i];
  }
};

/// Each total becomes the sum of those before it in its line. Limbs add up alone, so a warp takes one of them.
template <class T>
struct earlier_totals_kernel {
  static constexpr int most_threads = warp_group::lone_warps * warp_size;
  static constexpr int least_blocks = 1;
  static constexpr int limbs = value_sum<T>::limbs;

  value_sum<T>* totals;
  index_t lines;
  index_t pieces;

  SAMEBITS_DEVICE void operator()() const {
    const warp_group alone = {1};
    for (index_t task = alone.first_task(); task < lines * limbs; task += alone.task_stride()) {
      value_sum<T>* const line = totals + task / limbs * pieces;
      std::int64_t before = 0;
      for (index_t first = 0; first < pieces; first += warp_size) {
        std::int64_t* const limb =
            first + lane_index() < pieces ? &line[first + lane_index()].limb[task % limbs] : nullptr;
        const std::int64_t own = limb == nullptr ? 0 : *limb;
        std::int64_t through = own;
        SAMEBITS_UNROLL
        for (int distance = 1; distance < warp_size; distance *= 2) {
          const std::int64_t earlier = value_of_lane(through, (lane_index() - distance) & (warp_size - 1));
          through += lane_index() >= distance ? earlier : 0;
        }
        if (limb != nullptr) *limb = before + through - own;
        before += value_of_lane(through, warp_size - 1);
      }
    }
  }
};

template <class T>
void scan_axis(queue& q, const tensor_view<const T>& x, int axis, const tensor_view<T>& y, bool reverse) {
  if (y.empty()) return;
  axis_walk<2> others;
  for (int i = 0; i < y.rank(); ++i) {
    if (i != axis) others.append({y.size(i), {y.step(i), x.step(i)}});
  }
  others.follow(0);
  const index_t length = y.size(axis);
  const auto line_of = [&](const auto& view) {
    const index_t step = length == 1 ? 0 : view.step(axis);
    return strided(view.data() + (reverse ? (length - 1) * step : 0), length, reverse ? -step : step);
  };
  const index_t lines = others.size();
  const index_t threads =
      least(q.limits().processors * tuning::scan_threads, q.spare_scratch() / size_of<value_sum<T>>);
  const index_t piece = greatest(divide_up(length, greatest(threads / lines, 1)), tuning::least_scan_piece);
  const index_t pieces = divide_up(length, piece);
  const stream_scratch scratch(q, pieces == 1 ? 0 : lines * pieces * size_of<value_sum<T>>);
  auto* const totals = scratch.data<value_sum<T>>();
  const fixed_walk walk(others);
  if (pieces > 1) {
    launch_items(q, prefix_kernel<T, false>{{}, line_of(x), {}, walk, piece, pieces, totals});
    q.launch(earlier_totals_kernel<T>{totals, lines, pieces}, warp_group{1}.shape_for(lines * value_sum<T>::limbs));
  }
  launch_items(q, prefix_kernel<T, true>{{}, line_of(x), line_of(y), walk, piece, pieces, totals});
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device
