// Walking an elementwise kernel over operands of any layouts, in the order of their memory.
//
// The work is cut into tiles of two axes. An operand whose part of a tile is not an array goes through a buffer. So a
// short last axis costs no more calls of the kernel than a long one, and an operand in another order is transposed a
// tile at a time. With `Stored` as any_float, so does every 16-bit operand, and the kernel is that of float.
#pragma once

#include "samebits/detail/layouts/driver/copier.hpp"
#include "samebits/detail/layouts/formula/axis_walk.hpp"
#include "samebits/detail/tasks/team.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

/// In the place of a kernel, for a job that just moves its one input to the output.
struct just_copy {};

/// Operand 0 is the output.
template <class Stored>
struct element_job {
  static constexpr int most_inputs = 3;

  pointer_to<Stored> out = nullptr;
  pointer_to<const Stored> in[most_inputs] = {};
  int inputs = 0;
  axis_walk<1 + most_inputs> axes;
};

template <class Stored>
class element_tiles {
  using T = computed_as<Stored>;
  static constexpr int most_operands = 1 + element_job<Stored>::most_inputs;
  static constexpr index_t buffered_values = tuning::element_tile_bytes / size_of<T>;

 public:
  /// The job must not be empty.
  element_tiles(const team& threads, element_job<Stored>& job) : copier_(threads.target()), job_(job) {
    auto& axes = job.axes;
    axes.follow(0);
    const int inner = most_shared_axis();
    if (inner >= 0) cols_ = axes[inner];
    const int crossing = crossing_axis(inner);
    const int second = crossing >= 0 ? crossing : companion_axis(inner);
    if (second >= 0) rows_ = axes[second];

    is_flat_ = cols_.size < tuning::short_run;
    int buffers = 0;
    for (int n = 0; n <= job.inputs; ++n) {
      const bool in_place =
          inner < 0 || (cols_.step[n] == 1 && (!is_flat_ || second < 0 || rows_.step[n] == cols_.size));
      buffer_of_[n] = in_place && is_computed(n == 0 ? job.out : job.in[n - 1]) ? -1 : buffers++;
    }
    // Out of the cache, a transposition needs long runs on both sides, and so a tile that fills the L2 cache.
    const bool transposes = crossing >= 0 && !is_flat_;
    const index_t large_tile = 2 * threads.sizes().block_of_b_bytes / size_of<T>;
    if (transposes && large_tile > buffered_values && axes.size() > tuning::large_transposition * large_tile)
      scratch_values_ = large_tile;
    room_ = buffers == 0 ? tuning::unbuffered_tile_values
                         : greatest(buffered_values, scratch_values_) / buffers / tile_lines_unit * tile_lines_unit;
    const index_t least_rows =
        transposes ? least(rows_.size, (scratch_values_ > 0 ? 2 : 1) * tuning::transposed_tile_bytes / size_of<T>) : 1;
    tile_cols_ = even_cut(cols_.size, divide_up(cols_.size, room_ / least_rows / tile_lines_unit * tile_lines_unit),
                          tile_lines_unit)
                     .each;
    tile_cols_ = least(tile_cols_, cols_.size);
    tile_rows_ = least(rows_.size, room_ / tile_cols_);
    if (transposes && tile_rows_ < rows_.size) tile_rows_ -= tile_rows_ % tile_lines_unit;

    for (int i = 0; i < axes.rank(); ++i) {
      const index_t length = i == inner ? tile_cols_ : i == second ? tile_rows_ : 1;
      walk_axis<most_operands + 2> steps = {divide_up(axes[i].size, length), {}};
      for (int n = 0; n < most_operands; ++n) steps.step[n] = axes[i].step[n] * length;
      steps.step[first_row] = i == second ? length : 0;
      steps.step[first_col] = i == inner ? length : 0;
      tiles_.append(steps);
    }
  }

  index_t count() const { return tiles_.size(); }
  /// 0 if the buffers are on the stack.
  index_t scratch_values() const { return scratch_values_; }

  /// `kernel(in, out, count)` works on arrays.
  template <class Kernel>
  void run(Kernel kernel, T* scratch, index_t first, index_t end) const {
    alignas(line_bytes) T own[buffered_values];
    T* const buffers = scratch_values_ > 0 ? scratch : own;
    held_part held[most_operands] = {};
    for (index_t tile = first; tile < end; ++tile) {
      const auto place = tiles_.at(tile);
      const index_t rows = least(tile_rows_, rows_.size - place.offset[first_row]);
      const index_t cols = least(tile_cols_, cols_.size - place.offset[first_col]);
      const auto buffer = [&](int n) { return grid<T>{buffers + buffer_of_[n] * room_, cols, 1}; };

      const T* in[most_operands - 1] = {};
      index_t in_steps[most_operands - 1] = {};
      for (int n = 1; n <= job_.inputs; ++n) {
        const grid<const Stored> from = {job_.in[n - 1] + place.offset[n], rows_.step[n], cols_.step[n]};
        in[n - 1] = buffer_of_[n] < 0 ? as_computed(from.data) : buffer(n).data;
        in_steps[n - 1] = buffer_of_[n] < 0 ? from.row_step : cols;
        // What is broadcast across the tiles is in its buffer already.
        if (buffer_of_[n] < 0 || (held[n].from == from.data && held[n].cols == cols && held[n].rows >= rows)) continue;
        copier_.copy(from, buffer(n), rows, cols);
        held[n] = {from.data, rows, cols};
      }

      const grid<Stored> to = {job_.out + place.offset[0], rows_.step[0], cols_.step[0]};
      const grid<T> out = buffer_of_[0] < 0 ? computed_grid(to) : buffer(0);
      for (index_t i = 0; i < (is_flat_ ? 1 : rows); ++i) {
        const T* arrays[most_operands - 1] = {};
        for (int n = 0; n < job_.inputs; ++n) arrays[n] = in[n] + i * in_steps[n];
        kernel(arrays, out.from(i, 0).data, is_flat_ ? rows * cols : cols);
      }
      if (buffer_of_[0] >= 0) copier_.copy(grid<const T>{out.data, cols, 1}, to, rows, cols);
    }
  }

  void run(just_copy /*kernel*/, T* scratch, index_t first, index_t end) const {
    alignas(line_bytes) T own[buffered_values];
    T* const buffer = scratch_values_ > 0 ? scratch : own;
    for (index_t tile = first; tile < end; ++tile) {
      const auto place = tiles_.at(tile);
      const index_t rows = least(tile_rows_, rows_.size - place.offset[first_row]);
      const index_t cols = least(tile_cols_, cols_.size - place.offset[first_col]);
      const grid<const Stored> from = {job_.in[0] + place.offset[1], rows_.step[1], cols_.step[1]};
      const grid<Stored> to = {job_.out + place.offset[0], rows_.step[0], cols_.step[0]};
      if (is_computed(to.data)) {
        copier_.copy(from, computed_grid(to), rows, cols);
      } else if (is_computed(from.data)) {
        copier_.copy(computed_grid(from), to, rows, cols);
      } else {
        copier_.copy(from, grid<T>{buffer, cols, 1}, rows, cols);
        copier_.copy(grid<const T>{buffer, cols, 1}, to, rows, cols);
      }
    }
  }

 private:
  /// Two further operands of the walk over the tiles, whose offsets say where a tile starts.
  static constexpr int first_row = most_operands;
  static constexpr int first_col = most_operands + 1;

  struct held_part {
    pointer_to<const Stored> from;
    index_t rows;
    index_t cols;
  };

  /// The axis along which most operands lie closest, and of several such the longest.
  int most_shared_axis() const {
    const auto& axes = job_.axes;
    int best = axes.rank() - 1;
    int most_votes = 0;
    for (int i = 0; i < axes.rank(); ++i) {
      int votes = 0;
      for (int n = 0; n <= job_.inputs; ++n) votes += axes.closest(n) == i ? 1 : 0;
      if (votes > most_votes || (votes == most_votes && axes[i].size > axes[best].size)) best = i;
      most_votes = votes > most_votes ? votes : most_votes;
    }
    return best;
  }

  /// One along which some operand lies closer than along `inner`, or -1.
  int crossing_axis(int inner) const {
    for (int n = 0; n <= job_.inputs; ++n) {
      if (cols_.step[n] != 0 && job_.axes.closest(n) != inner) return job_.axes.closest(n);
    }
    return -1;
  }

  /// The innermost other axis, unless the two make a small tile.
  int companion_axis(int inner) const {
    const auto& axes = job_.axes;
    const int next = axes.rank() - (inner == axes.rank() - 1 ? 2 : 1);
    return next >= 0 && axes[next].size * cols_.size < tuning::short_run ? axes.longest(inner) : next;
  }

  copier<Stored> copier_;
  const element_job<Stored>& job_;
  walk_axis<most_operands> rows_ = {1, {}};
  walk_axis<most_operands> cols_ = {1, {}};
  /// Whether a whole tile is one array, and not each of its rows.
  bool is_flat_;
  /// -1 for an operand that is used where it lies.
  int buffer_of_[most_operands] = {};
  index_t scratch_values_ = 0;
  index_t room_;
  index_t tile_rows_;
  index_t tile_cols_;
  axis_walk<most_operands + 2> tiles_;
};

/// `cost` is that of an element.
template <class Stored, class Kernel>
__attribute__((noinline)) void map_in_tiles(const team& allowed, Kernel kernel, index_t cost,
                                            element_job<Stored>& job) {
  using T = computed_as<Stored>;
  const index_t size = job.axes.size();
  if (size == 0) return;
  const fp_mode_guard mode;
  const element_tiles<Stored> tiles(allowed, job);
  const team threads = allowed.for_work(size, cost);
  const even_cut cut = threads.cut(tiles.count());
  threads.run_with_scratch(
      cut.parts, [&](scratch_layout& pieces) { return pieces.take<T>(tiles.scratch_values()); },
      [&](T* scratch, index_t part) {
        tiles.run(kernel, scratch, cut.first(part), cut.first(part) + cut.length(part));
      });
}

/// The inputs must broadcast to the output's shape.
template <class Stored, class Kernel, class... In>
void map_tensors(const team& allowed, Kernel kernel, index_t cost, const tensor_view<Stored>& out, const In&... in) {
  element_job<Stored> job;
  job.out = out.data();
  ((job.in[job.inputs++] = in.data()), ...);
  for (int i = 0; i < out.rank(); ++i)
    job.axes.append({out.size(i), {out.step(i), broadcast_step(in, i, out.rank())...}});
  map_in_tiles(allowed, kernel, cost, job);
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD
