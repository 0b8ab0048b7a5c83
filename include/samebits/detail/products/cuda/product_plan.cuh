// Choosing the tile of a `blocked` product, by estimated time.
#pragma once

#include "samebits/detail/products/cuda/tile_kernel.cuh"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

struct product_size {
  index_t rows;
  index_t cols;
  index_t depth;
  index_t members = 1;

  index_t blocks() const { return divide_up(depth, blocked_order::depth); }

  /// Of the results of one block of k, with rows on packets.
  template <class T>
  index_t plane_bytes() const {
    return members * rows * round_up(cols, packet_size<T>) * size_of<T>;
  }
};

struct product_plan {
  /// Its place in the list of tiles.
  int tile = -1;
  /// If above 0, so many blocks of k run side by side, and are then joined. That helps where tiles are too few.
  index_t blocks_at_once = 0;
  index_t cycles = 0;
};

/// Calls `visit(shape, place)` for each tile.
template <class... Shapes, class Visit>
void for_each_tile(tile_list<Shapes...> /*tiles*/, Visit visit) {
  int place = 0;
  (visit(Shapes(), place++), ...);
}

/// For one launch of `tasks` tiles, each of `depth` values of k.
template <class T, class Shape>
index_t tile_cycles(const device_limits& limits, index_t tasks, index_t depth) {
  const index_t each = divide_up(tasks, limits.processors);
  const index_t waves = divide_up(each, Shape::blocks);
  const index_t per_slice = greatest(each * Shape::busy_cycles, waves * Shape::lone_cycles);
  return divide_up(depth, Shape::depth) * per_slice + waves * tuning::tile_start_cycles + tuning::launch_cycles;
}

/// Calls `visit` with the plans for one tile, if the device holds it. Separate blocks may take `partial_bytes`.
template <class T, class Shape, class Visit>
void for_each_plan(const device_limits& limits, const product_size& size, index_t partial_bytes, int place,
                   Visit visit) {
  if (tile_kernel<T, Shape>::shared_bytes(size.depth) > limits.shared_bytes) return;
  const index_t tiles = size.members * tile_stream<T, Shape>::tiles(size.rows, size.cols);
  visit(product_plan{place, 0, tile_cycles<T, Shape>(limits, tiles, size.depth)});
  const index_t at_once = least(size.blocks(), partial_bytes / size.plane_bytes<T>());
  if (at_once < 2) return;
  const index_t joining = tuning::launch_cycles + at_once * tuning::join_block_cycles +
                          at_once * size.plane_bytes<T>() / (limits.processors * tuning::join_bytes_per_cycle);
  const index_t round = tile_cycles<T, Shape>(limits, tiles * at_once, blocked_order::depth) + joining;
  visit(product_plan{place, at_once, divide_up(size.blocks(), at_once) * round});
}

template <class T>
product_plan plan_product(const device_limits& limits, const product_size& size, index_t partial_bytes) {
  product_plan best;
  for_each_tile(tuning::product_tiles<T>(), [&]<class Shape>(Shape /*shape*/, int place) {
    for_each_plan<T, Shape>(limits, size, partial_bytes, place, [&](const product_plan& plan) {
      if (best.tile < 0 || plan.cycles < best.cycles) best = plan;
    });
  });
  return best;
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device
