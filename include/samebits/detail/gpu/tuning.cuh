// Every size that decides the speed of the GPU kernels. None reaches a result.
//
// They follow from counts of instructions, registers and bytes, and have not been timed on a device.
#pragma once

#include <type_traits>

#include "samebits/detail/base/index.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

inline constexpr int warp_size = 32;

/// The elements in the widest load, of 16 bytes.
template <class T>
inline constexpr int packet_size = static_cast<int>(16 / sizeof(T));

/// Where a product's running totals wait between two blocks of k.
enum class totals_in : unsigned char { registers, shared_memory, result };

/// A block computes Rows x Cols of a product, and a thread ThreadRows x ThreadCols. Shared memory holds `Stages`
/// slices of the operands, each of `Depth` values of k. Registers must suffice for `Blocks` on a processor.
template <int Rows, int Cols, int ThreadRows, int ThreadCols, int Depth, int Stages, int Blocks,
          totals_in Totals = totals_in::registers>
struct tile_shape {
  static constexpr totals_in totals = Totals;
  static constexpr int rows = Rows;
  static constexpr int cols = Cols;
  static constexpr int thread_rows = ThreadRows;
  static constexpr int thread_cols = ThreadCols;
  static constexpr int depth = Depth;
  static constexpr int stages = Stages;
  static constexpr int blocks = Blocks;
  static constexpr int threads = Rows / ThreadRows * (Cols / ThreadCols);
  /// A processor's cycles for one slice: the steps, the loads from shared memory and the copies that it must issue.
  static constexpr int issue_cycles =
      Depth * threads / 128 * (ThreadRows * ThreadCols + ThreadRows / 2 + ThreadCols / 2) + (Rows + Cols) * Depth / 32;
  /// Those of its shared memory, which bound small thread tiles. A warp's load of a packet takes two, and its copy
  /// along k takes four: it reads two lines of the cache, and writes twice to some banks.
  static constexpr int memory_cycles =
      Depth * threads / warp_size * (ThreadRows / 2 + ThreadCols / 2) + 4 * (Rows + Cols) * Depth / warp_size;
  static constexpr int busy_cycles = issue_cycles > memory_cycles ? issue_cycles : memory_cycles;
  /// With no other block to fill its waits.
  static constexpr int lone_cycles = busy_cycles + 150;
};

template <class... Shapes>
struct tile_list {};

/// A kernel's threads in a block, and the blocks that a processor's registers must suffice for.
struct occupancy {
  int threads;
  int blocks;
};

namespace tuning {

inline constexpr occupancy elementwise = {256, 2};
inline constexpr occupancy random_numbers = {256, 2};
inline constexpr occupancy upload = {256, 1};
inline constexpr occupancy join_of_blocks = {128, 4};
inline constexpr occupancy ordered_sum = {256, 3};
inline constexpr occupancy column_sum = {128, 4};
inline constexpr occupancy exact_sum = {256, 2};
/// Bins for floats take fewer registers than three doubles.
inline constexpr int binned_sum_blocks = 4;
inline constexpr occupancy resident_layer = {384, 1};
inline constexpr occupancy item_per_thread = {128, 4};
inline constexpr occupancy gates = {128, 3};
inline constexpr int streamed_layer_blocks = 2;
inline constexpr int attention_blocks = 2;
/// A lane of attention takes from two columns of the values up to this many bytes of them.
inline constexpr int attention_lane_bytes = 32;
/// Attention stores its scores if it has at most so many queries or too few tasks, and at least so many keys.
inline constexpr index_t most_spread_queries = 4;
inline constexpr index_t least_spread_keys = 256;
inline constexpr index_t most_spread_bytes = index_t{256} << 20;

/// The most warps that share a task, and those of a block whose warps work alone.
inline constexpr int group_warps = 16;
inline constexpr int lone_warps = 4;
/// A thread's bytes of loads that are in flight together.
inline constexpr int elementwise_bytes_in_flight = 16;
inline constexpr int sum_bytes_in_flight = 64;

/// Lines that stream through shared memory: the warps of a block, the rows of each, and the packets in a slice of k.
inline constexpr int line_warps = 4;
inline constexpr int line_rows_per_warp = 4;
inline constexpr int line_slice_packets = 16;

using float_tiles = tile_list<tile_shape<128, 256, 8, 16, 16, 3, 1, totals_in::shared_memory>,
                              tile_shape<128, 128, 8, 8, 16, 3, 2, totals_in::result>,
                              tile_shape<64, 128, 4, 8, 16, 3, 2>, tile_shape<64, 64, 4, 4, 16, 3, 2>,
                              tile_shape<16, 64, 4, 2, 16, 4, 4>, tile_shape<4, 128, 4, 1, 32, 2, 3>>;
using double_tiles = tile_list<tile_shape<128, 64, 8, 4, 8, 3, 2, totals_in::result>, tile_shape<64, 64, 4, 4, 8, 3, 2>,
                               tile_shape<16, 64, 4, 2, 8, 4, 4>, tile_shape<4, 64, 4, 1, 32, 2, 3>>;
template <class T>
using product_tiles = std::conditional_t<sizeof(T) == 4, float_tiles, double_tiles>;
/// A product with a side of at most this is turned so that it has few rows.
inline constexpr index_t short_side = 32;
/// Each element has two or three doubles.
template <class T>
using estimate_tile = tile_shape<64, 64, 4, 4, 8, 3, 1>;

/// Tiles are taken in bands of this many rows of tiles, so that those under way share operands in the L2 cache.
inline constexpr index_t band_of_tiles = 8;
/// For the blocks of k of a product that has too few tiles to fill the device.
inline constexpr index_t most_partial_bytes = index_t{16} << 20;
/// A product with at most this many rows widens a 16-bit factor as it reads it.
inline constexpr index_t most_widening_rows = 8;
/// For the patches of a convolution that are gathered together and their results, which should stay in the L2 cache.
inline constexpr index_t most_patch_bytes = index_t{32} << 20;
/// Groups with at most this many outputs are convolved without a product.
inline constexpr index_t most_direct_outputs = 4;
/// An exact product with fewer elements than this for each processor takes them as separate dot products.
inline constexpr index_t exact_dots_per_processor = 16;

/// Blocks for each processor, in a long sum. With many, the last wave of blocks costs little.
inline constexpr index_t ordered_sum_blocks = 64;
inline constexpr index_t column_sum_blocks = 32;
/// An exact block costs more to start and finish.
inline constexpr index_t exact_sum_blocks = 24;
inline constexpr index_t least_exact_terms_per_thread = 32;

/// Threads for each processor in a cumulative sum, and the fewest values that are worth one.
inline constexpr index_t scan_threads = 1024;
inline constexpr index_t least_scan_piece = 64;
/// For the long sums of a scatter's outputs.
inline constexpr index_t most_tally_bytes = index_t{256} << 20;

/// The lines of weights and the rows of states that a thread of a resident layer may multiply.
#define SAMEBITS_EACH_THREAD_SHARE(X) X(1, 1) X(1, 2) X(1, 4) X(2, 2) X(2, 4) X(4, 4)
/// For a recurrent layer's products with the inputs of many steps, and for the states that its blocks exchange.
inline constexpr index_t most_hoisted_bytes = index_t{64} << 20;
inline constexpr index_t most_mail_bytes = index_t{4} << 20;

/// Cycles, for choosing between plans.
inline constexpr index_t launch_cycles = 4000;
inline constexpr index_t tile_start_cycles = 2500;
inline constexpr index_t join_block_cycles = 40;
inline constexpr index_t join_bytes_per_cycle = 12;
inline constexpr index_t resident_packet_cycles = 20;
inline constexpr index_t mail_cycles = 1200;
inline constexpr index_t gate_cycles = 1000;

}  // namespace tuning

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device
