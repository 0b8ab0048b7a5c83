// The operands of a scatter or of a reduction of segments, with their axes sorted by role.
#pragma once

#include "samebits/detail/layouts/formula/axis_walk.hpp"
#include "samebits/detail/scans/arguments/index_checks.hpp"
#include "samebits/detail/scans/cpu/interface.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

/// The axes along which the indices repeat are columns, and the others tell lines of indices apart.
template <class T, class Integer>
struct segment_operands {
  static constexpr int input = 0;
  static constexpr int index = 1;
  static constexpr int gradient = 2;
  static constexpr int output = 3;
  using axis = walk_axis<4>;
  using place = axis_walk<4>::place;

  /// `by_place` has an element for each place: it is `dy` in a backward pass, and else the output again.
  segment_operands(segment_operation what, const tensor_view<const T>& by_entry, const axis_indices<Integer>& named,
                   const tensor_view<const T>& by_place, const tensor_view<T>& result)
      : operation(what),
        x(by_entry.data()),
        indices(named.view.data()),
        dy(by_place.data()),
        out(result.data()),
        places(by_place.size(named.axis)) {
    // An empty input may have no memory to step through.
    const index_t moves = by_entry.empty() ? 0 : 1;
    for (int i = 0; i < by_entry.rank(); ++i) {
      const axis each = {by_entry.size(i),
                         {moves * by_entry.step(i), moves * named.step(i), by_place.step(i), result.step(i)}};
      if (i == named.axis) {
        along = each;
      } else {
        (each.step[index] == 0 ? column_runs : lines).append(each);
      }
    }
    column_runs.follow(input);
    columns = column_runs.remove(column_runs.rank() - 1);
  }

  index_t entries() const { return along.size; }
  index_t all_columns() const { return column_runs.size() * columns.size; }

  segment_operation operation;
  const T* x;
  const Integer* indices;
  const T* dy;
  T* out;
  index_t places;
  axis along = {};
  /// The innermost axis of columns, and the others.
  axis columns = {};
  axis_walk<4> column_runs;
  axis_walk<4> lines;
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD
