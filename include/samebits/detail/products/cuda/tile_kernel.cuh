// The kernel of `blocked` products, in which a block computes a tile.
#pragma once

#include "samebits/detail/products/cuda/tile_stream.cuh"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

/// A thread's elements of one tile of a matrix, a row at a time.
template <class Element, class Shape>
class thread_elements {
  using T = std::remove_const_t<Element>;
  using stream = tile_stream<T, Shape>;
  static constexpr int group = stream::right::group;

 public:
  using row = one_lane<T>[Shape::thread_cols];

  /// A matrix without data has no elements.
  SAMEBITS_DEVICE thread_elements(const matrix_view<Element>& m, tile_corner at, index_t offset)
      : row_step_(m.row_step()),
        col_step_(m.col_step()),
        packed_(group > 1 && at.col + Shape::cols <= m.cols() && is_packet_aligned(m.data()) && col_step_ == 1 &&
                (row_step_ | offset) % packet_size<T> == 0) {
    if (m.data() == nullptr) return;
    const index_t first_row = at.row + stream::row_of(0);
    const index_t first_col = at.col + stream::col_of(0);
    rows_ = static_cast<int>(least(m.rows() - first_row, Shape::rows));
    cols_ = static_cast<int>(least(m.cols() - first_col, Shape::cols));
    first_ = m.data() + offset + first_row * row_step_ + first_col * col_step_;
  }

  /// It leaves the values of absent elements as they are.
  SAMEBITS_DEVICE void load(int i, row& values) const {
    for_each(
        i, [&](int j, const T* from) { packet<T, group>::load(from).copy_to(values + j); },
        [&](int j, const T* from) { values[j] = {*from}; });
  }

  SAMEBITS_DEVICE void store(int i, const row& values) const {
    for_each(
        i, [&](int j, T* to) { packet<T, group>::of(values + j).store(to); },
        [&](int j, T* to) { values[j].store(to); });
  }

 private:
  template <class Packet, class Single>
  SAMEBITS_DEVICE void for_each(int i, Packet visit_packet, Single visit_single) const {
    const int down = stream::left::line_of(0, i);
    if (down >= rows_) return;
    Element* const line = first_ + down * row_step_;
    if (packed_) {
      SAMEBITS_UNROLL
      for (int j = 0; j < Shape::thread_cols; j += group) visit_packet(j, line + stream::right::line_of(0, j));
    } else {
      SAMEBITS_UNROLL
      for (int j = 0; j < Shape::thread_cols; ++j) {
        if (stream::right::line_of(0, j) < cols_) visit_single(j, line + stream::right::line_of(0, j) * col_step_);
      }
    }
  }

  Element* first_ = nullptr;
  index_t row_step_;
  index_t col_step_;
  int rows_ = 0;
  int cols_ = 0;
  bool packed_;
};

template <class T, class Shape>
struct tile_kernel {
  using stream = tile_stream<T, Shape>;
  static constexpr int most_threads = Shape::threads;
  static constexpr int least_blocks = Shape::blocks;

  /// What `join` needs of a task. It waits in shared memory, to leave the registers to the products.
  struct alignas(16) task_state {
    tile_corner at;
    index_t start_offset;
    index_t offset;
  };

  /// For tasks of `depth` values of k.
  static index_t shared_bytes(index_t depth) {
    const bool has_totals = Shape::totals == totals_in::shared_memory && depth > blocked_order::depth;
    return stream::shared_bytes + size_of<task_state> + (has_totals ? Shape::rows * Shape::cols * size_of<T> : 0);
  }

  product<T> whole;
  /// If above 0, each of so many blocks of k is a product of its own, with results `plane` elements after the last.
  index_t separate_blocks;
  index_t plane;

  SAMEBITS_DEVICE void operator()() const {
    const index_t tiles = stream::tiles(whole.c.rows(), whole.c.cols());
    for (index_t task = block_index(); task < tiles * whole.batch.count() * greatest(separate_blocks, 1);
         task += grid_blocks()) {
      const index_t part = task / tiles;
      const index_t block = separate_blocks == 0 ? 0 : part / whole.batch.count();
      product_offsets member = whole.batch.at(part - block * whole.batch.count());
      member.c += block * plane;
      const index_t first_k = block * blocked_order::depth;
      run_tile(stream::corner(task - part * tiles, whole.c.rows(), whole.c.cols()), member, first_k,
               separate_blocks == 0 ? whole.a.cols() : least(blocked_order::depth, whole.a.cols() - first_k));
    }
  }

 private:
  using V = one_lane<T>;
  using row = V[Shape::thread_cols];
  using sums = row[Shape::thread_rows];

  SAMEBITS_DEVICE static task_state& state() {
    return *reinterpret_cast<task_state*>(static_cast<char*>(shared_memory()) + stream::shared_bytes);
  }

  SAMEBITS_DEVICE void run_tile(tile_corner at, const product_offsets& member, index_t first_k, index_t depth) const {
    stream operands(whole.a, whole.b, at, member, first_k, depth);
    if (thread_index() == 0) state() = {at, member.start, member.c};
    sums totals = {};
    for (bool first = true; operands.remaining() > 0; first = false) {
      sums p = {};
      SAMEBITS_UNROLL_BY(1)
      for (auto left = static_cast<int>(least(operands.remaining(), blocked_order::depth)); left > 0;
           left -= Shape::depth) {
        operands.template advance<Shape::depth>([&](const auto& a, const auto& b) {
          SAMEBITS_UNROLL
          for (int i = 0; i < Shape::thread_rows; ++i) {
            SAMEBITS_UNROLL
            for (int j = 0; j < Shape::thread_cols; ++j) p[i][j] = blocked_order::step(p[i][j], a[i], b[j]);
          }
        });
      }
      join(totals, p, first, operands.remaining() <= 0);
    }
  }

  /// Calls `visit(j, place)` for each packet of a thread's row of totals in shared memory.
  template <class Visit>
  SAMEBITS_DEVICE static void for_each_shared_total(int i, Visit visit) {
    T* const own = reinterpret_cast<T*>(&state() + 1) + thread_index() * packet_size<T>;
    SAMEBITS_UNROLL
    for (int j = 0; j < Shape::thread_cols; j += packet_size<T>)
      visit(j, own + (i * Shape::thread_cols + j) * Shape::threads);
  }

  /// Totals in the result are finished after every block, which changes nothing that survives the last.
  SAMEBITS_DEVICE void join(sums& totals, const sums& p, bool first, bool last) const {
    constexpr bool in_result = Shape::totals == totals_in::result;
    constexpr bool in_shared = Shape::totals == totals_in::shared_memory;
    const task_state task = state();
    const thread_elements<const T, Shape> start(first ? whole.start : matrix_view<const T>(whole.c), task.at,
                                                first ? task.start_offset : task.offset);
    const thread_elements<T, Shape> result(whole.c, task.at, task.offset);
    const V beta = {first && whole.start.data() != nullptr ? whole.beta : 1};
    SAMEBITS_UNROLL
    for (int i = 0; i < Shape::thread_rows; ++i) {
      row passing = {};
      row& acc = in_result || in_shared ? passing : totals[i];
      if (first || in_result) {
        start.load(i, acc);
        SAMEBITS_UNROLL
        for (V& each : acc) each = blocked_order::start(beta, each);
      } else if constexpr (in_shared) {
        for_each_shared_total(i, [&](int j, const T* from) { packet<T>::load(from).copy_to(acc + j); });
      }
      SAMEBITS_UNROLL
      for (int j = 0; j < Shape::thread_cols; ++j) acc[j] = blocked_order::join(acc[j], V{whole.alpha}, p[i][j]);
      if (last || in_result) {
        SAMEBITS_UNROLL
        for (V& each : acc) each = finish(each);
        result.store(i, acc);
      } else if constexpr (in_shared) {
        for_each_shared_total(i, [&](int j, T* to) { packet<T>::of(acc + j).store(to); });
      }
    }
  }
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device
