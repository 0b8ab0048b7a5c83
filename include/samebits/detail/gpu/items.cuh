// Kernels in which each thread takes items of its own.
#pragma once

#include "samebits/detail/gpu/queue.cuh"
#include "samebits/detail/gpu/tuning.cuh"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

/// The base of a kernel that has `items()`.
struct item_per_thread {
  static constexpr int most_threads = tuning::item_per_thread.threads;
  static constexpr int least_blocks = tuning::item_per_thread.blocks;

  template <class Visit>
  SAMEBITS_DEVICE static void for_each_item(index_t items, Visit visit) {
    for (index_t i = index_t{block_index()} * most_threads + thread_index(); i < items;
         i += index_t{grid_blocks()} * most_threads)
      visit(i);
  }
};

template <class Kernel>
void launch_items(const queue& q, const Kernel& kernel) {
  q.launch(kernel, {divide_up(kernel.items(), Kernel::most_threads), Kernel::most_threads});
}

/// An item of a table, whose neighbours lie along the row or down the column, as the memory does.
struct table_place {
  index_t row;
  index_t col;

  SAMEBITS_DEVICE static table_place of(index_t item, index_t rows, index_t cols, bool along_rows) {
    const index_t outer = item / (along_rows ? cols : rows);
    const index_t inner = item - outer * (along_rows ? cols : rows);
    return {along_rows ? outer : inner, along_rows ? inner : outer};
  }
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device
