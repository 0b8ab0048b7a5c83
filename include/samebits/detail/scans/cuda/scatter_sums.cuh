// An exact scatter. Each output has a long sum in scratch, to which its entries are added with atomic operations on
// integers. If scratch cannot hold them all, the outputs are taken a window at a time.
#pragma once

#include "samebits/detail/scans/cuda/index_range.cuh"
#include "samebits/detail/sums/cuda/exact_terms.cuh"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

template <class T>
struct tally {
  long_sum<T, 1, atomic_limb> sum;
  atomic_limb is_named;
};

/// Some places of some lines. The operands of `lines` are y, x and the indices.
template <class T>
struct tally_window {
  fixed_walk<3> lines;
  index_t first_line;
  index_t line_count;
  index_t first_place;
  index_t place_count;
  tally<T>* tallies;
};

template <class T, class Integer>
struct tally_kernel : item_per_thread {
  tally_window<T> window;
  /// Of the first line.
  vector_view<const T> x;
  vector_view<const Integer> indices;
  bool along_lines;

  SAMEBITS_HD index_t items() const { return window.line_count * x.size(); }

  SAMEBITS_DEVICE void operator()() const {
    for_each_item(items(), [&](index_t item) {
      const auto [line, entry] = table_place::of(item, window.line_count, x.size(), along_lines);
      const walk_place<3> at = window.lines.at(window.first_line + line);
      const index_t place = as_index((&indices[entry])[at.offset[2]]) - window.first_place;
      if (place < 0 || place >= window.place_count) return;
      tally<T>& own = window.tallies[place * window.line_count + line];
      add_term(own.sum, (&x[entry])[at.offset[1]]);
      own.is_named |= 1;
    });
  }
};

template <class T>
struct tally_outputs_kernel : item_per_thread {
  tally_window<T> window;
  vector_view<T> y;

  SAMEBITS_HD index_t items() const { return window.place_count * window.line_count; }

  SAMEBITS_DEVICE void operator()() const {
    for_each_item(items(), [&](index_t item) {
      if (window.tallies[item].is_named.value == 0) return;
      const auto [place, line] = table_place::of(item, window.place_count, window.line_count, true);
      T& out = (&y[window.first_place + place])[window.lines.at(window.first_line + line).offset[0]];
      auto& sum = *reinterpret_cast<long_sum<T, 1>*>(&window.tallies[item].sum);
      add_term(sum, out);
      out = rounded(sum);
    });
  }
};

template <class T, class Integer>
void scatter_sums(queue& q, const tensor_view<const T>& x, const axis_indices<Integer>& indices,
                  const tensor_view<T>& y) {
  const int axis = indices.axis;
  if (x.size(axis) > additions_between_carries)
    refuse(q.call(), "x has %" PRId64 " entries along the axis, but a GPU takes at most 2^30", x.size(axis));
  require_in_range(q, indices, named_tensor<T>{"y", y});
  if (x.empty()) return;
  axis_walk<3> others;
  for (int i = 0; i < x.rank(); ++i) {
    if (i != axis) others.append({x.size(i), {y.step(i), x.step(i), indices.step(i)}});
  }
  others.follow(1);
  const bool along_lines = others.rank() == 0 || absolute(x.step(axis)) < absolute(others[others.rank() - 1].step[1]);
  const index_t room = greatest(least(q.spare_scratch(), tuning::most_tally_bytes) / size_of<tally<T>>, 1);
  const index_t places = least(y.size(axis), room);
  const index_t lines = least(others.size(), room / places);
  const stream_scratch scratch(q, lines * places * size_of<tally<T>>);
  for (index_t line = 0; line < others.size(); line += lines) {
    for (index_t place = 0; place < y.size(axis); place += places) {
      const tally_window<T> window = {
          fixed_walk(others),      line, least(lines, others.size() - line), place, least(places, y.size(axis) - place),
          scratch.data<tally<T>>()};
      q.clear(window.tallies, window.line_count * window.place_count * size_of<tally<T>>);
      launch_items(q, tally_kernel<T, Integer>{{},
                                               window,
                                               {x.data(), x.size(axis), x.step(axis)},
                                               {indices.view.data(), x.size(axis), indices.step(axis)},
                                               along_lines});
      launch_items(q, tally_outputs_kernel<T>{{}, window, {y.data(), y.size(axis), y.step(axis)}});
    }
  }
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device
