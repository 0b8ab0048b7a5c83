// Copying the elements that indices name.
#pragma once

#include "samebits/detail/base/arrays.hpp"
#include "samebits/detail/layouts/formula/axis_walk.hpp"
#include "samebits/detail/scans/arguments/index_checks.hpp"
#include "samebits/detail/tasks/team.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

/// The two axes of a gather along which its output lies closest.
template <class T, class Integer>
struct gather_plane {
  static constexpr int to = 0;
  static constexpr int from = 1;
  static constexpr int index = 2;

  T* out;
  const T* x;
  const Integer* indices;
  /// Of `x`, along the axis of the call.
  index_t place_step;
  walk_axis<3> rows;
  walk_axis<3> cols;

  void move(const index_t (&steps)[3], index_t count) {
    out += count * steps[to];
    x += count * steps[from];
    indices += count * steps[index];
  }

  const T* source(index_t i, index_t j) const {
    const index_t place = as_index(indices[i * rows.step[index] + j * cols.step[index]]);
    return x + i * rows.step[from] + j * cols.step[from] + place * place_step;
  }

  /// By value, so that the compiler knows no store to change it.
  static void copy(gather_plane p) {
    const bool has_whole_rows = p.cols.step[index] == 0 && p.cols.step[from] == 1 && p.cols.step[to] == 1;
    const index_t bytes = p.cols.size * size_of<T>;
    for (index_t i = 0; i < p.rows.size; ++i) {
      T* const row = p.out + i * p.rows.step[to];
      if (!has_whole_rows) {
        for (index_t j = 0; j < p.cols.size; ++j) row[j * p.cols.step[to]] = *p.source(i, j);
        continue;
      }
      // The hardware cannot foresee the next rows, but follows a long one.
      const T* const later = p.source(least(i + tuning::indexed_rows_ahead, p.rows.size - 1), 0);
      for (index_t j = 0; j < least(p.cols.size, tuning::segment_columns); j += line_bytes / size_of<T>)
        __builtin_prefetch(later + j);
      copy_row(p.source(i, 0), row, bytes);
    }
  }

  /// A short row is two pieces that may overlap, which spares a call.
  SAMEBITS_INLINE static void copy_row(const T* source, T* row, index_t bytes) {
    const auto in_pieces = [&]<std::size_t Piece>() SAMEBITS_INLINE_LAMBDA {
      const index_t last = (bytes - index_t{Piece}) / size_of<T>;
      __builtin_memcpy(row, source, Piece);
      __builtin_memcpy(row + last, source + last, Piece);
    };
    if (bytes >= 8 && bytes < 16) return in_pieces.template operator()<8>();
    if (bytes >= 16 && bytes <= 32) return in_pieces.template operator()<16>();
    __builtin_memcpy(row, source, static_cast<std::size_t>(bytes));
  }
};

/// Writes `out` in the order of its memory.
template <class T, class Integer>
void gather_along(const context& ctx, const tensor_view<const T>& x, const axis_indices<Integer>& indices,
                  const tensor_view<T>& out) {
  if (out.empty()) return;
  using plane = gather_plane<T, Integer>;
  axis_walk<3> planes;
  for (int i = 0; i < out.rank(); ++i)
    planes.append({out.size(i), {out.step(i), i == indices.axis ? 0 : x.step(i), indices.step(i)}});
  planes.follow(plane::to);
  const walk_axis<3> cols = planes.remove(planes.rank() - 1);
  const walk_axis<3> rows = planes.remove(planes.rank() - 1);
  const index_t all_rows = planes.size() * rows.size;

  // Threads share the columns too if the rows are few.
  const team threads = team(ctx).for_work(all_rows, cols.size, tuning::term_cost);
  const even_cut down = threads.cut(all_rows);
  const even_cut across(cols.size, divide_up(threads.threads(), down.parts), line_bytes);
  threads.run(down.parts * across.parts, [&](index_t task, index_t /*worker*/) {
    const index_t strip = task % across.parts;
    const index_t part = task / across.parts;
    for_each_run(down.first(part), down.length(part), rows.size, [&](index_t which, index_t first, index_t count) {
      plane some = {out.data(), x.data(), indices.view.data(), x.step(indices.axis), rows, cols};
      some.move(planes.at(which).offset, 1);
      some.move(rows.step, first);
      some.move(cols.step, across.first(strip));
      some.rows.size = count;
      some.cols.size = across.length(strip);
      plane::copy(some);
    });
  });
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD
