// Every size that decides speed on a CPU. None of them reaches a result.
#pragma once

#include "samebits/detail/base/isa.hpp"
#include "samebits/detail/runtime/memory.hpp"
#include "samebits/detail/runtime/system/machine.hpp"

namespace samebits::detail {

/// The sizes that depend on the machine. A context points to them, and any positive values give the same bits.
struct block_sizes {
  /// A packed block of B (KC x NC) stays in the L2 cache while the rows of A pass by it.
  index_t block_of_b_bytes;
  /// A block of B this small is read where it lies.
  index_t small_b_bytes;
  /// The input projection of a sequence is computed this much at a time.
  index_t recurrent_chunk_bytes;
  /// The least work that is worth a thread, in multiply-adds of a large product: some tens of microseconds.
  index_t share_of_work;
  /// A matrix of this size comes from memory.
  index_t far_bytes = index_t{24} << 20;
};

}  // namespace samebits::detail

namespace samebits::detail::inline SAMEBITS_BUILD {

SAMEBITS_INLINE constexpr block_sizes sizes_for(cache_sizes caches) {
  // A larger L2 cache is shared, or far away.
  const index_t level2 = least(caches.level2, 2 << 20);
  return {level2 * 3 / 8, 2 * caches.level1, level2 * 3 / 8, 2 << 20};
}

/// The register tiles of a product, rows (MR) by vectors (NR / width).
struct tile_shapes {
  /// The tile for many rows.
  int rows;
  /// For 1, 2, ... rows. Fewer rows take more vectors, to have enough independent sums in flight.
  int vectors[6];
  /// Whether part of a vector moves as fast as a whole one.
  bool masked;
  /// Whether the arithmetic is so narrow that a tile gains nothing from prefetching or from a second ending.
  bool compute_bound;
};

SAMEBITS_INLINE constexpr tile_shapes tiles_for(isa target) {
  switch (target) {
    case isa::avx512: return {6, {8, 8, 4, 4, 4, 4}, true, false};  // 32 registers
    case isa::neon: return {6, {8, 8, 4, 4, 4, 4}, false, false};
    case isa::avx2:
    case isa::fma128: return {6, {8, 4, 4, 2, 2, 2}, false, target == isa::fma128};  // 16 registers
    case isa::wasm128: return {4, {8, 4, 2, 2}, false, true};  // An engine keeps some of the 16 for itself.
    case isa::portable: break;
  }
  return {3, {4, 4, 4}, false, true};
}

/// For an ISA that is not worth its compile time: see `has_one_kernel_shape` in targets.hpp.
inline constexpr tile_shapes single_row_tiles = {1, {4}, false, true};

namespace tuning {

// Threads and memory.

/// What an element costs, in the unit of `share_of_work`.
inline constexpr index_t term_cost = 16;
inline constexpr index_t function_cost = 64;
inline constexpr index_t exact_product_cost = 4;
/// A product of fewer rows or columns waits for memory, and costs as much as one of this many.
inline constexpr index_t least_product_side = 8;
/// Where the cut is free, a thread gets this many tasks, so that a slow one holds the others up less.
inline constexpr index_t tasks_per_thread = 4;

/// How often a thread polls before it sleeps: some tens of microseconds, which is about what sleeping and waking cost.
inline constexpr int polls = 2000;
/// One huge call must not pin its scratch for the life of the thread.
inline constexpr index_t most_kept_scratch_bytes = index_t{64} << 20;

// Elementwise operations, random numbers and optimisers: the values that wait in a buffer on the stack.

inline constexpr index_t gathered_values = 256;
inline constexpr index_t called_values = 512;
/// How many doubles go through each pass of a function at a time. It is a multiple of every width.
inline constexpr index_t staged_values = 128;
inline constexpr index_t drawn_values = 256;
inline constexpr index_t updated_values = 1024;

// Layouts.

/// All the buffers of an elementwise tile, on the stack, and the values in a tile that needs none.
inline constexpr index_t element_tile_bytes = 24 << 10;
inline constexpr index_t unbuffered_tile_values = 16 << 10;
/// Where an operand is transposed, a tile takes at least this much of each of its lines.
inline constexpr index_t transposed_tile_bytes = 128;
/// From this many times the L2 cache's share on, such a tile takes twice as much, and is in scratch.
inline constexpr index_t large_transposition = 4;
/// Runs shorter than this are joined into one array.
inline constexpr index_t short_run = 48;
/// Lines up to this long are worked on side by side, if there are enough of them. Rows of adjacent values must be
/// shorter.
inline constexpr index_t side_by_side_length = 64;
inline constexpr index_t side_by_side_row = 40;
inline constexpr index_t least_side_by_side_lines = 8;
inline constexpr index_t most_side_by_side_lines = 512;
/// One such tile, on the stack.
inline constexpr index_t line_tile_bytes = 12 << 10;
/// Longer lines are gathered in groups that are this wide in memory.
inline constexpr index_t gathered_line_bytes = 256;
/// 16-bit values that change their layout too are converted in blocks of this many, on the stack, and at least so wide.
inline constexpr index_t converted_block_values = 1024;
inline constexpr index_t converted_block_cols = 32;
/// Rows of adjacent 16-bit values are widened in groups of about this many values, which stay in the L1 cache.
inline constexpr index_t widened_row_values = 2048;

// Products.

/// With at most this many rows, a packed block would be used too little to repay a pass through the L2 cache.
inline constexpr index_t few_rows = 12;

/// Up to this many rows, a packed layer widens its 16-bit weights in registers, again for each strip of rows.
inline constexpr index_t rows_widening_in_registers = 48;

/// How many rows of B a tile prefetches ahead, and how many cache lines of A a narrow one.
inline constexpr index_t b_rows_ahead = 16;
/// A narrow product prefetches short rows of A if they are one run of more than this.
inline constexpr index_t prefetched_run_bytes = 512 << 10;
inline constexpr index_t a_lines_ahead = 4;
/// Rows are shared out in multiples of this, which suits every kernel.
inline constexpr index_t row_unit = 48;
/// Those of a product in tiles are shared out in multiples of this, and packing B costs as much as so many of them.
inline constexpr index_t shared_row_unit = 6;
inline constexpr index_t rows_like_packing = 40;
/// Up to this many rows, a product with a small B goes straight to the tiles.
inline constexpr index_t small_product_rows = 128;
/// With no side longer than this power of two, or with threads than half of it, plain matrices take the shortest way.
inline constexpr index_t near_side = 256;
/// Rows of A that are copied at once (MC), when their elements are not adjacent.
inline constexpr index_t copied_rows = 48;
/// With at most this many columns, the vectors run down the rows.
inline constexpr index_t few_columns = 8;
/// With at most this many rows, a large B is read once, from end to end.
inline constexpr index_t streamed_rows = 4;
/// From this depth on, the vectors of a product with few outputs run across the blocks of k.
inline constexpr index_t long_depth = 2048;
/// Up to this many outputs, threads may share out the blocks of k.
inline constexpr index_t deep_outputs = 8192;
/// Packed weights of at most this many panels are kept as plain rows.
inline constexpr index_t plain_row_panels = 12;

/// Products whose operands and result have at most this many elements together are computed side by side, in so much
/// stack.
inline constexpr index_t side_by_side_elements = 192;
inline constexpr index_t product_tile_bytes = 24 << 10;
/// A single product's rows are taken that way if it has this many, and at most so many columns and values of k.
inline constexpr index_t tall_rows = 64;
inline constexpr index_t tall_side = 4;
/// Rows of B that are packed at a time, so that reads and writes both run on through memory.
inline constexpr index_t packed_rows = 8;
/// A narrow product joins the sums of this many blocks of k at once, for this many rows with one column and with more.
inline constexpr index_t narrow_blocks = 8;
inline constexpr index_t one_column_rows = 256;
inline constexpr index_t narrow_rows = 64;
/// Its rows are shared out in multiples of this.
inline constexpr index_t narrow_row_unit = 32;
/// For 1, 2, ... rows of a streaming product: the bytes of sums in the L1 cache, and the rows of B in a pass over them.
inline constexpr index_t streamed_sum_bytes[] = {16 << 10, 16 << 10, 12 << 10, 16 << 10};
inline constexpr int streamed_pass_depth[] = {8, 4, 4, 4};
/// Blocks of k in a task of a product with few outputs, which fill the lanes several times.
inline constexpr index_t deep_blocks_per_task = 64;

// Sums.

/// Vectors of partial sums that stay in registers.
inline constexpr index_t sums_in_registers = 8;
/// A long ordered sum is cut into subtrees: this many for each thread, and at most so many in all.
inline constexpr index_t subtrees_per_thread = 8;
inline constexpr index_t most_subtrees = 256;
/// Sums prefetch this far ahead. A plain one does so only from `streamed_bytes` on: in the cache it would lose.
inline constexpr index_t stream_ahead_bytes = 4 << 10;
inline constexpr index_t streamed_bytes = 32 << 20;
/// Column sums take this much of each row at a time, and this many rows of a lane at once.
inline constexpr index_t column_chunk_bytes = 32 << 10;
inline constexpr index_t rows_at_once = 4;
/// Dense rows up to this long are read in one run through memory.
inline constexpr index_t dense_row_bytes = 512;
/// Up to this many rows are summed in registers.
inline constexpr int rows_in_registers = 8;
/// What column sums copy or fold at once, where it should stay in the L1 cache.
inline constexpr index_t column_block_bytes = 16 << 10;
/// Rows shorter than this are summed side by side, like columns. An exact sum has more to set up on its own.
inline constexpr index_t short_row = 40;
inline constexpr index_t short_exact_row = 256;
/// Clearing and reading a bin for each exponent pays from this many terms on.
inline constexpr index_t binned_terms = 4096;

// Scans and scatters.

/// What a prefix sum costs, in the unit of `share_of_work`.
inline constexpr index_t prefix_cost = 48;
/// From this many lines on, those whose values are not adjacent are transposed together.
inline constexpr index_t least_gathered_scans = 4;
/// From an undecided prefix sum on, this many are taken one at a time.
inline constexpr index_t single_prefixes = 32;
/// Segments are reduced this many columns at a time, and rows that indices name are prefetched so many ahead.
inline constexpr index_t segment_columns = 256;
inline constexpr index_t indexed_rows_ahead = 16;
/// Following an entry's index costs as much as adding this many columns.
inline constexpr index_t columns_per_entry = 8;
/// With more places than this for each entry, a scatter keeps nothing for a place that no index names.
inline constexpr index_t places_per_sparse_entry = 8;
/// Single values are tallied this many at a time, for as many lines as have so many outputs together.
inline constexpr index_t tallied_values = 512;
inline constexpr index_t tallies_in_cache = 2048;

// Exact products.

/// An exact product is estimated in tiles of this side, and redone where need be in smaller ones.
inline constexpr index_t estimate_side = 256;
inline constexpr index_t estimate_strip = 24;
inline constexpr index_t redo_side = 64;
inline constexpr index_t redo_depth = 512;
/// Operands that need more slices than this are multiplied term by term.
inline constexpr int most_slices = 8;

/// Term by term, an element costs about this many double products, for float and for double.
inline constexpr index_t products_per_float_dot = 14;
inline constexpr index_t products_per_double_dot = 32;
/// With more lines than this for each unsettled element, the elements are redone one by one.
inline constexpr index_t lines_per_redone_element = 8;

// Categorical sampling.

/// What a draw costs, in the unit of `share_of_work`.
inline constexpr index_t category_cost = 512;
/// Weights are summed in blocks of a power of two between these, or else one by one.
inline constexpr index_t shortest_category_block = 16;
inline constexpr index_t longest_category_block = 256;

// Sorting.

/// What a sorted value costs, in the unit of `share_of_work`.
inline constexpr index_t sort_cost = 256;
/// Up to this many vectors are sorted in registers.
inline constexpr int network_vectors = 16;
/// A partition reads this many vectors from one end before it chooses an end again.
inline constexpr index_t partition_vectors = 8;
/// A part of less than one in this many values shows that samples give bad pivots.
inline constexpr index_t lopsided_split = 16;
/// `topk` sorts a line of up to this length whole.
inline constexpr index_t wholly_sorted_length = 32;

// QR.

/// What an element costs beside its products, in the unit of `share_of_work`.
inline constexpr index_t qr_element_cost = 128;
/// Within a panel, columns up to this long are reflected so many at a time.
inline constexpr index_t short_column_bytes = 4 << 10;
inline constexpr index_t reflected_columns = 4;
/// Later columns are shared out in multiples of this, which is the height of a register tile.
inline constexpr index_t least_reflected_strip = 6;

// Pooling, resizing and the norms of channels.

/// The most channels and positions that a task pools.
inline constexpr index_t pooled_channels = 256;
inline constexpr index_t pooled_outputs = 1024;
/// The most channels in a task of a backward pass.
inline constexpr index_t unpooled_channels = 64;
/// The most that the copy of a single window may take, or in a backward pass that of an image.
inline constexpr index_t most_pooled_window_bytes = 1 << 20;
/// A tile of a resized axis: its outputs, and its columns in place and in a buffer.
inline constexpr index_t resized_rows = 64;
inline constexpr index_t resized_columns = 1024;
inline constexpr index_t buffered_resized_columns = 64;
/// An axis that is shorter than this is not worth the lanes.
inline constexpr index_t least_resized_columns = 8;
/// A tile of a batch norm, on the stack.
inline constexpr index_t channel_tile_bytes = 8 << 10;

// Attention and recurrent networks.

/// Queries whose scores attention holds at once.
inline constexpr index_t attention_queries = 48;
/// Up to this many queries of one head of keys read them where they lie, as one query of any number of heads does.
inline constexpr index_t queries_in_place = 4;
/// The scores that the backward pass holds at once, where one head has fewer.
inline constexpr index_t attention_backward_scores = 64 << 10;

/// Rows of a batch that go through a network together.
inline constexpr index_t recurrent_group_rows = 96;
/// With fewer rows each, threads would spend their time reading the same weights.
inline constexpr index_t recurrent_least_rows = 2;
/// The input projection of a sequence is computed in at most this many rows at a time.
inline constexpr index_t recurrent_chunk_rows = 384;
/// Below this hidden size, the gates' lanes run across the rows of the batch too.
inline constexpr index_t gru_tiny_hidden = 16;

}  // namespace tuning
}  // namespace samebits::detail::inline SAMEBITS_BUILD
