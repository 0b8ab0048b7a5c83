// Lines of a tensor: the values along some of its axes, in logical order, for each choice of the other indices.
//
// Lines are taken in groups that are neighbours in memory, so that a group reads whole cache lines in any layout.
#pragma once

#include "samebits/detail/layouts/driver/copier.hpp"
#include "samebits/detail/layouts/formula/axis_walk.hpp"
#include "samebits/detail/tasks/team.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

/// Copies `count` values from `first` on, of each of `lines` lines, between memory and a buffer whose rows are the
/// lines. `along` has the steps of a line's values as those of `operand`.
template <bool ToBuffer, class Copier, class Pointer, int Operands, class T>
void move_lines(const Copier& kernels, Pointer data, index_t line_step, const axis_walk<Operands>& along, int operand,
                index_t lines, index_t first, index_t count, grid<T> buffer) {
  using Element = pointee_of<Pointer>;
  const auto move = [&](const grid<Element>& memory, const grid<T>& kept, index_t rows, index_t cols) {
    if constexpr (ToBuffer) {
      kernels.copy(grid<const Element>{memory.data, memory.row_step, memory.col_step}, kept, rows, cols);
    } else {
      kernels.copy(grid<const T>{kept.data, kept.row_step, kept.col_step}, memory, rows, cols);
    }
  };
  const int rank = along.rank();
  const index_t run = rank == 0 ? 1 : along[rank - 1].size;
  const index_t step = rank == 0 ? 1 : along[rank - 1].step[operand];
  for (index_t done = 0; done < count;) {
    const index_t place = first + done;
    const Pointer start = data + along.at(place).offset[operand];
    const index_t within = rank < 2 ? place : place % run;
    const index_t whole_runs =
        rank < 2 || within > 0 ? 0
                               : least((count - done) / run, along[rank - 2].size - place / run % along[rank - 2].size);
    // A copy takes two axes, and the longer ones are better.
    if (whole_runs > lines) {
      for (index_t i = 0; i < lines; ++i)
        move({start + i * line_step, along[rank - 2].step[operand], step},
             {buffer.from(i, done).data, run * buffer.col_step, buffer.col_step}, whole_runs, run);
      done += whole_runs * run;
    } else {
      const index_t some = least(run - within, count - done);
      move({start, line_step, step}, buffer.from(0, done), lines, some);
      done += some;
    }
  }
}

/// A tile of `lines` lines side by side, whose further lanes hold zeros.
template <class T>
grid<T> side_by_side(T* tile, index_t length, index_t lines) {
  const index_t padded = round_up(lines, tile_lines_unit);
  if (padded > lines) __builtin_memset(tile, 0, static_cast<std::size_t>(length * padded) * sizeof(T));
  return {tile, 1, padded};
}

/// Some neighbouring lines. The offsets are those of the first, in each operand.
template <int Operands>
struct line_group {
  typename axis_walk<Operands>::place first;
  index_t count;
};

/// Takes one axis out of `lines`, and cuts it into groups.
template <int Operands>
class line_cut {
 public:
  /// The groups run along the axis on which operand 0 is closest. If `wants_many` and that is short, along the longest.
  line_cut(axis_walk<Operands>& lines, bool wants_many) : others_(lines) {
    lines.follow(0);
    const int inner = lines.rank() - 1;
    across =
        lines.remove(wants_many && inner >= 0 && lines[inner].size < 2 * tile_lines_unit ? lines.longest() : inner);
  }

  /// Calls `work(made, group)` for groups of at most `most` lines. `make` is as for team::run_with_scratch.
  template <class Make, class Work>
  void run(const team& threads, index_t most, Make make, Work work) const {
    const index_t for_threads = threads.cut(across.size * others_.size()).each;
    const index_t each = greatest(least(least(most, across.size), for_threads), 1);
    const index_t in_row = divide_up(across.size, each);
    const even_cut cut = threads.cut(in_row * others_.size());
    threads.run_with_scratch(cut.parts, make, [&](auto& made, index_t part) {
      for (index_t i = cut.first(part); i < cut.first(part) + cut.length(part); ++i) {
        const index_t row = i < in_row ? 0 : i / in_row;
        const index_t start = (i - row * in_row) * each;
        line_group<Operands> group = {others_.at(row), least(each, across.size - start)};
        for (int n = 0; n < Operands; ++n) group.first.offset[n] += start * across.step[n];
        work(made, group);
      }
    });
  }

  walk_axis<Operands> across;

 private:
  const axis_walk<Operands>& others_;
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD
