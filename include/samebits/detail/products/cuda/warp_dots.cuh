// `blocked` dot products of a few rows with many lines whose elements may be 16-bit.
//
// An asynchronous copy cannot widen, so here each warp loads its lines itself, and turns them in shared memory.
#pragma once

#include "samebits/detail/gpu/warps.cuh"
#include "samebits/detail/layouts/cuda/stored_values.cuh"
#include "samebits/detail/products/formula/blocked_order.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

/// The base of a kernel whose warps work alone. A lane has one line.
template <class T>
struct warp_dots {
  using V = one_lane<T>;
  static constexpr int most_threads = warp_group::lone_warps * warp_size;
  static constexpr int least_blocks = tuning::item_per_thread.blocks;
  static constexpr int rows = 4;

  static launch_shape shape_for(index_t tasks) {
    return {divide_up(tasks, warp_group::lone_warps), most_threads, warp_group::lone_warps * size_of<slice>};
  }

  /// The steps of one block of k, from `first` on. There are up to 32 lines, and `row(r)` is null for an absent row.
  template <class Row>
  SAMEBITS_DEVICE static void step(V (&p)[rows], const matrix_view<const any_stored<T>>& lines, Row row,
                                   index_t row_step, index_t first) {
    slice& own = static_cast<slice*>(shared_memory())[warp_index()];
    const index_t end = least(lines.cols(), first + blocked_order::depth);
    for (index_t k = first; k < end; k += warp_size) {
      const auto depth = static_cast<int>(least(end - k, warp_size));
      with_stored_type(lines.data() + k * lines.col_step(), [&](const auto* data) { stage(own, data, lines, depth); });
      SAMEBITS_UNROLL
      for (int r = 0; r < rows; ++r) {
        const T* const from = lane_index() < depth ? row(r) : nullptr;
        own.row_values[lane_index()][r] = from == nullptr ? V::zero() : V{from[(k + lane_index()) * row_step]};
      }
      warp_barrier();
      SAMEBITS_UNROLL_BY(8)
      for (int i = 0; i < depth; ++i) {
        const V value = own.line_values[lane_index()][i];
        SAMEBITS_UNROLL
        for (int r = 0; r < rows; ++r) p[r] = blocked_order::step(p[r], own.row_values[i][r], value);
      }
      warp_barrier();
    }
  }

 private:
  struct alignas(16) slice {
    V row_values[warp_size][rows];
    /// The odd length spreads a column over the banks.
    V line_values[warp_size][warp_size + 1];
  };

  /// Neighbouring lanes load along the shorter step.
  template <class Stored>
  SAMEBITS_DEVICE static void stage(slice& own, const Stored* data, const matrix_view<const any_stored<T>>& lines,
                                    int depth) {
    const bool along_k = absolute(lines.col_step()) <= absolute(lines.row_step());
    SAMEBITS_UNROLL_BY(8)
    for (int i = 0; i < warp_size; ++i) {
      const int line = along_k ? i : lane_index();
      const int k = along_k ? lane_index() : i;
      own.line_values[line][k] = line < lines.rows() && k < depth
                                     ? load_widened(data + line * lines.row_step() + k * lines.col_step())
                                     : V::zero();
    }
  }
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device
