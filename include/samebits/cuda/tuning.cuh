// Every size that decides the speed of the GPU kernels. None reaches a result.
//
// They follow from counts of instructions, registers and bytes, and have not been timed on a device.
#pragma once

#include "samebits/core/index.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

inline constexpr int warp_size = 32;

/// The elements in the widest load, of 16 bytes.
template <class T>
inline constexpr int packet_size = static_cast<int>(16 / sizeof(T));

/// A block computes Rows x Cols of a product, and a thread ThreadRows x ThreadCols. Shared memory holds `Stages`
/// slices of the operands, each of `Depth` values of k. Registers must suffice for `Blocks` on a processor.
template <int Rows, int Cols, int ThreadRows, int ThreadCols, int Depth, int Stages, int Blocks>
struct tile_shape {
  static constexpr int rows = Rows;
  static constexpr int cols = Cols;
  static constexpr int thread_rows = ThreadRows;
  static constexpr int thread_cols = ThreadCols;
  static constexpr int depth = Depth;
  static constexpr int stages = Stages;
  static constexpr int blocks = Blocks;
  static constexpr int threads = Rows / ThreadRows * (Cols / ThreadCols);
};

namespace tuning {

template <class T>
using large_tile = tile_shape<128, 32 * packet_size<T>, 8, 2 * packet_size<T>, 4 * packet_size<T>, 3, 2>;
template <class T>
using medium_tile = tile_shape<64, 64, 4, 4, 4 * packet_size<T>, 3, 2>;
template <class T>
using short_tile = tile_shape<16, 64, 4, 2, 4 * packet_size<T>, 4, 4>;
template <class T>
using thin_tile = tile_shape<4, 32 * packet_size<T>, 4, 1, 32, 2, 3>;
/// Each element has two or three doubles.
template <class T>
using estimate_tile = tile_shape<64, 64, 4, 4, 8, 3, 1>;

/// Tiles are taken in bands of this many rows of tiles, so that those under way share operands in the L2 cache.
inline constexpr index_t band_of_tiles = 8;
/// For the blocks of k of a product that has too few tiles to fill the device.
inline constexpr index_t most_partial_bytes = index_t{16} << 20;
/// An exact product with fewer elements than this for each processor takes them as separate dot products.
inline constexpr index_t exact_dots_per_processor = 16;

/// Blocks for each processor, in a long sum. With many, the last wave of blocks costs little.
inline constexpr index_t ordered_sum_blocks = 64;
/// An exact block costs more to start and finish.
inline constexpr index_t exact_sum_blocks = 24;
inline constexpr index_t least_exact_terms_per_thread = 32;

/// Cycles, for choosing a resident GRU's shape.
inline constexpr index_t grid_exchange_cycles = 3000;
inline constexpr index_t gate_cycles = 800;

}  // namespace tuning

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device
