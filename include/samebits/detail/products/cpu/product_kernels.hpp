// Covering one block of a product with register tiles, and the tables of all the product kernels.
#pragma once

#include <utility>

#include "samebits/detail/dispatch/targets.hpp"
#include "samebits/detail/products/cpu/deep_sums.hpp"
#include "samebits/detail/products/cpu/narrow_product.hpp"
#include "samebits/detail/products/cpu/near_product.hpp"
#include "samebits/detail/products/cpu/pack.hpp"
#include "samebits/detail/products/cpu/product_tile.hpp"
#include "samebits/detail/products/cpu/side_by_side_products.hpp"
#include "samebits/detail/products/cpu/streaming_product.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

/// `B` is the type that B is stored in.
template <class T, class Target, class B>
struct block_cover {
  using V = lanes_of<Target, T>;
  using block_type = block_product<T, T, B>;
  static constexpr int most_rows = Target::tiles.rows;
  static constexpr int most_vectors = Target::tiles.vectors[0];
  static constexpr bool masked = Target::tiles.masked;
  using tile_function = void (*)(const block_type&, const tile_region&);

  /// The widest tile within `wanted` vectors. The sizes between would not repay their compile time.
  static constexpr int vectors_for(int rows, index_t wanted) {
    const int widest = Target::tiles.vectors[rows - 1];
    return static_cast<int>(wanted >= widest ? widest : least(wanted, Target::tiles.compute_bound ? 2 : 4));
  }

  template <int... Index>
  SAMEBITS_INLINE static tile_function tile_of(int rows, int vectors, std::integer_sequence<int, Index...> /*all*/) {
    static constexpr tile_function tiles[] = {
        register_tile<V, Index / most_vectors + 1, vectors_for(Index / most_vectors + 1, Index % most_vectors + 1),
                      masked, Target::tiles.compute_bound, B>::cover...};
    return tiles[(rows - 1) * most_vectors + vectors - 1];
  }

  /// Tiles that are ragged, or whose columns are not adjacent, leave their sums in a buffer to be joined from.
  __attribute__((noinline)) static void cover_buffered(tile_function tile, const block_type& block,
                                                       const tile_region& region, index_t rows, index_t vectors) {
    constexpr index_t step = index_t{most_vectors} * V::width;
    alignas(line_bytes) T buffer[most_rows * step] = {};
    const index_t cols = (vectors - 1) * V::width + region.last_lanes;
    for (index_t strip = 0; strip < region.strips; ++strip) {
      for (index_t n = 0, j = region.first_col; n < region.tiles; ++n, j += cols) {
        block_type part = block;
        part.keep_rows(region.first_row + strip * rows, rows);
        part.keep_columns(j, cols);
        part.b.data += j / panel_width<T> * block.b.panel_step + j % panel_width<T>;
        tile(part.summing_into(buffer, step), {0, 1, 0, 1, region.last_lanes});
        join_block_sums<V>(part, {buffer, 1, 0, step});
      }
    }
  }

  /// Of `left` vectors, how many of the last go in tiles of three. A last tile of one or two would wait on its own
  /// sums.
  SAMEBITS_INLINE static index_t vectors_in_threes(int rows, index_t left) {
    if (V::width != panel_width<T> || Target::tiles.vectors[rows - 1] != 4 || left < 5) return 0;
    return left % 4 == 2 ? 6 : left % 4 == 1 ? least(left, 9) : 0;
  }

  SAMEBITS_INLINE static void cover_strips(const block_type& block, index_t first_row, index_t strips, int rows) {
    const bool adjacent = block.c.col_step == 1 && (block.start.data == nullptr || block.start.col_step == 1);
    for (index_t j = 0; j < block.cols;) {
      const index_t left = divide_up(block.cols - j, V::width);
      const index_t before_threes = left - vectors_in_threes(rows, left);
      const int vectors = before_threes == 0 ? 3 : vectors_for(rows, left);
      const index_t cols = before_threes == 0 ? block.cols - j : least(block.cols - j, before_threes * V::width);
      // Without a division, which a small product would notice: the other widths are powers of two.
      const index_t whole =
          vectors == 3 ? cols / V::width / 3 : cols / V::width >> __builtin_ctz(static_cast<unsigned>(vectors));
      const tile_region region = {first_row, strips, j, greatest(whole, 1),
                                  whole > 0 ? V::width : cols - index_t{vectors - 1} * V::width};
      const tile_function tile = tile_of(rows, vectors, std::make_integer_sequence<int, most_rows * most_vectors>());
      adjacent && (masked || whole > 0) ? tile(block, region) : cover_buffered(tile, block, region, rows, vectors);
      j += region.tiles * vectors * V::width;
    }
  }

  /// The last two strips share their rows evenly, since a strip of one or two rows waits on its loads.
  static void multiply(const block_type& block) {
    for (index_t i = 0; i < block.rows;) {
      const index_t left = block.rows - i;
      // NOLINTNEXTLINE(misc-redundant-expression): tiles of one row never split.
      const bool splits = left > most_rows && left < 2 * most_rows;
      const auto rows = static_cast<int>(splits ? divide_up(left, 2) : least(left, most_rows));
      const index_t strips = splits ? 2 - left % 2 : left < most_rows ? 1 : left / most_rows - (left % most_rows != 0);
      cover_strips(block, i, strips, rows);
      i += strips * rows;
    }
  }
};

template <class T, class Target>
struct implementation<product_kernels<T>, Target> {
  using V = lanes_of<Target, T>;
  static constexpr auto multiply = block_cover<T, Target, T>::multiply;
  static constexpr product_kernels<T> table = {Target::tiles.masked, pack<V, T>, multiply, multiply_narrow<V, T>};
};

template <class T, class Target>
struct implementation<unpacked_product_kernels<T>, Target> {
  using V = lanes_of<Target, T>;
  static void multiply_near(const near_product<T>& whole) {
    if constexpr (!Target::tiles.compute_bound) near_tiles<T, Target>::multiply(whole);
  }
  static constexpr index_t least_near_columns = Target::tiles.compute_bound ? INT32_MAX
                                                : Target::tiles.masked      ? 1
                                                                            : V::width;
  static constexpr unpacked_product_kernels<T> table = {multiply_streaming<V, has_one_kernel_shape<Target>, T>,
                                                        narrow_product<V, 1, T, !Target::tiles.compute_bound>::multiply,
                                                        deep_sums<V>::compute,
                                                        join_block_sums<V, T>,
                                                        multiply_side_by_side<V, T>,
                                                        least_near_columns,
                                                        multiply_near};
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD
