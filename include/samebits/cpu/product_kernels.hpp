// Covering one block of a product with register tiles.
//
// A strip of rows of A meets every tile of B in turn: B streams from the L2 cache, and C is visited in order.
#pragma once

#include <utility>

#include "samebits/cpu/pack.hpp"
#include "samebits/cpu/product_tile.hpp"
#include "samebits/cpu/targets.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

template <class T, class Target>
struct implementation<product_kernels<T>, Target> {
  using V = lanes_of<Target, T>;
  static constexpr int most_rows = Target::tiles.rows;
  static constexpr int most_vectors = Target::tiles.vectors[0];
  using tile_function = void (*)(const block_product<T>&, const tile_place<T>&);

  /// The widest tile within `wanted` vectors. Tiles of 5 to 7 vectors would not repay their compile time.
  static constexpr int vectors_for(int rows, index_t wanted) {
    const int widest = Target::tiles.vectors[rows - 1];
    return static_cast<int>(wanted >= widest ? widest : least(wanted, 4));
  }

  template <int... Index>
  static tile_function tile_of(int rows, int vectors, std::integer_sequence<int, Index...> /*all*/) {
    static constexpr tile_function tiles[] = {
        register_tile<V, Index / most_vectors + 1,
                      vectors_for(Index / most_vectors + 1, Index % most_vectors + 1)>::compute...};
    return tiles[(rows - 1) * most_vectors + vectors - 1];
  }

  static void copy_row(const T* from, index_t from_step, T* to, index_t to_step, index_t count) {
    if (from_step == 1 && to_step == 1) {
      for (index_t j = 0; j < count; j += V::width) {
        const index_t some = least(count - j, V::width);
        V::load_first(from + j, some).store_first(to + j, some);
      }
    } else {
      for (index_t j = 0; j < count; ++j) to[j * to_step] = from[j * from_step];
    }
  }

  /// A tile that is ragged, or whose columns are not adjacent, goes through a buffer.
  __attribute__((noinline)) static void compute_buffered(tile_function tile, const block_product<T>& block,
                                                         tile_place<T> place, int rows, index_t cols) {
    constexpr index_t step = index_t{most_vectors} * V::width;
    alignas(line_bytes) T buffer[most_rows * step];
    T* const c = place.c;
    if (place.start != nullptr) {
      for (int i = 0; i < rows; ++i) {
        V::zero().store(buffer + i * step + (cols - 1) / V::width * V::width);
        copy_row(place.start + i * place.start_step, block.start.col_step, buffer + i * step, 1, cols);
      }
      place.start = buffer;
      place.start_step = step;
    }
    place.c = buffer;
    place.c_step = step;
    tile(block, place);
    for (int i = 0; i < rows; ++i) copy_row(buffer + i * step, 1, c + i * block.c.row_step, block.c.col_step, cols);
  }

  static void multiply_strip(const block_product<T>& block, index_t first_row, int rows) {
    const T* a_rows[most_rows];
    for (int i = 0; i < rows; ++i) {
      a_rows[i] =
          block.a.data + (block.a_rows != nullptr ? block.a_rows[first_row + i] : (first_row + i) * block.a.row_step);
    }
    const bool has_start = block.start.data != nullptr;
    const bool adjacent = block.c.col_step == 1 && (!has_start || block.start.col_step == 1);
    for (index_t j = 0; j < block.cols;) {
      const int vectors = vectors_for(rows, divide_up(block.cols - j, V::width));
      const index_t cols = least(block.cols - j, index_t{vectors} * V::width);
      const tile_function tile = tile_of(rows, vectors, std::make_integer_sequence<int, most_rows * most_vectors>());
      const tile_place<T> place = {a_rows,
                                   block.b.data + j / panel_width<T> * block.b.panel_step + j % panel_width<T>,
                                   has_start ? block.start.from(first_row, j).data : nullptr,
                                   block.start.row_step,
                                   block.c.from(first_row, j).data,
                                   block.c.row_step};
      if (adjacent && cols % V::width == 0) {
        tile(block, place);
      } else {
        compute_buffered(tile, block, place, rows, cols);
      }
      j += cols;
    }
  }

  static void multiply(const block_product<T>& block) {
    for (index_t i = 0; i < block.rows;) {
      // The last two strips share their rows evenly, since a strip of one or two rows waits on its loads.
      const index_t left = block.rows - i;
      const auto rows = static_cast<int>(left <= most_rows ? left : least(most_rows, divide_up(left, 2)));
      multiply_strip(block, i, rows);
      i += rows;
    }
  }

  static constexpr product_kernels<T> table = {pack<V, T>, multiply};
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD
