// The operands of a product's tile, on their way through shared memory to registers.
//
// Elements are copied one by one and asynchronously, which also transposes them. So one kernel serves all strides and
// alignments. Past the last k they are zeros, which change no result.
#pragma once

#include "samebits/detail/gpu/packet.cuh"
#include "samebits/detail/gpu/warps.cuh"
#include "samebits/detail/products/cuda/product.cuh"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

/// One operand: `Lines` rows of A or columns of B, of which a thread computes with `Own`.
template <class T, class Shape, int Lines, int Own>
class tile_operand {
 public:
  /// A thread's lines come in groups of adjacent ones.
  static constexpr int group = Own < packet_size<T> ? Own : packet_size<T>;
  /// The padding spreads a line's values of k over the banks.
  static constexpr int stride = Lines + group;
  static constexpr int stage_size = Shape::depth * stride;

  /// Of line number `own` of the thread at `place` along this side of the tile.
  SAMEBITS_DEVICE static int line_of(int place, int own) {
    return own / group * (Lines / Own * group) + place * group + own % group;
  }

  /// The rows of `lines` from `first_line` on, and `offset` further. Neighbouring threads copy along its shorter step.
  SAMEBITS_DEVICE tile_operand(const matrix_view<const T>& lines, index_t first_line, index_t offset) {
    const bool along_k = absolute(lines.col_step()) <= absolute(lines.row_step());
    const int line = along_k ? thread_index() / Shape::depth : thread_index() % span;
    const int k = along_k ? thread_index() % Shape::depth : thread_index() / span;
    offset_ = k * stride + line;
    lines_left_ = static_cast<int>(least(lines.rows() - first_line, Lines)) - line;
    next_ = lines.data() + offset + (first_line + line) * lines.row_step() + k * lines.col_step();
  }

  /// Starts the copies of the next slice that fall to turn `turn` of `Turns`. `depth` values of its k exist.
  template <int Turns>
  SAMEBITS_DEVICE void fetch(const matrix_view<const T>& lines, T* stage, int depth, int turn) {
    constexpr int copies = Lines / span;
    const int lines_left = offset_ < depth * stride ? lines_left_ : 0;
    SAMEBITS_UNROLL
    for (int copy = 0; copy < copies; ++copy) {
      if (copy * Turns / copies != turn) continue;
      copy_async_if<sizeof(T)>(copy * span < lines_left, stage + offset_ + copy * span, next_);
      next_ += copy + 1 < copies ? span * lines.row_step()
                                 : Shape::depth * lines.col_step() - (Lines - span) * lines.row_step();
    }
  }

  SAMEBITS_DEVICE static void read(const T* stage, int k, int place, one_lane<T> (&values)[Own]) {
    SAMEBITS_UNROLL
    for (int own = 0; own < Own; own += group) {
      const auto some = packet<T, group>::load(stage + k * stride + line_of(place, own));
      SAMEBITS_UNROLL
      for (int i = 0; i < group; ++i) values[own + i] = some.lane[i];
    }
  }

 private:
  /// The lines that the block copies with one instruction.
  static constexpr int span = Shape::threads / Shape::depth;
  static_assert(Lines % span == 0);

  const T* next_;
  int offset_;
  int lines_left_;
};

struct tile_corner {
  index_t row;
  index_t col;
};

template <class T, class Shape>
class tile_stream {
 public:
  using left = tile_operand<T, Shape, Shape::rows, Shape::thread_rows>;
  using right = tile_operand<T, Shape, Shape::cols, Shape::thread_cols>;
  static constexpr int stage_size = left::stage_size + right::stage_size;
  static constexpr index_t shared_bytes = Shape::stages * stage_size * size_of<T>;

  SAMEBITS_HD static index_t tiles(index_t rows, index_t cols) {
    return divide_up(rows, Shape::rows) * divide_up(cols, Shape::cols);
  }

  SAMEBITS_DEVICE static tile_corner corner(index_t tile, index_t rows, index_t cols) {
    const index_t band_size = tuning::band_of_tiles * divide_up(cols, Shape::cols);
    const index_t band = tile / band_size;
    const index_t first = band * tuning::band_of_tiles;
    const index_t height = least(tuning::band_of_tiles, divide_up(rows, Shape::rows) - first);
    const index_t col = (tile - band * band_size) / height;
    return {(first + tile - band * band_size - col * height) * Shape::rows, col * Shape::cols};
  }

  // A warp is 4 x 8 threads, so arranged that a lane's nearest neighbours share either operand with it. Shared
  // memory then serves half a warp's packets at once.
  SAMEBITS_DEVICE static int place_down() {
    if constexpr (!has_square_warps) return thread_index() / across;
    return warp_index() / (across / 8) * 4 + lane_index() / 16 * 2 + lane_index() % 2;
  }
  SAMEBITS_DEVICE static int place_across() {
    if constexpr (!has_square_warps) return thread_index() % across;
    return warp_index() % (across / 8) * 8 + lane_index() / 2 % 8;
  }
  SAMEBITS_DEVICE static int row_of(int own) { return left::line_of(place_down(), own); }
  SAMEBITS_DEVICE static int col_of(int own) { return right::line_of(place_across(), own); }

  /// For `depth` values of k from `first_k` on. `b` is B transposed. Both must outlive this.
  SAMEBITS_DEVICE tile_stream(const matrix_view<const T>& a, const matrix_view<const T>& b, tile_corner at,
                              const product_offsets& member, index_t first_k, index_t depth)
      : a_(a),
        b_(b),
        left_(a, at.row, member.a + first_k * a.col_step()),
        right_(b, at.col, member.b + first_k * b.col_step()),
        unfetched_(depth) {
    // The last tile's copies of zeros could overtake these. Its reads all lie before its last barrier, or are unused.
    await_copies<0>();
    SAMEBITS_UNROLL_BY(1)
    for (int stage = 0; stage < Shape::stages - 1; ++stage) fetch<1>(stage, 0);
    await_stage();
    read(0);
  }

  /// The values of k that `advance` has yet to reach.
  SAMEBITS_DEVICE index_t remaining() const { return unfetched_ + (Shape::stages - 1) * Shape::depth; }

  /// Calls `step(a, b)` with the thread's values for each k of the next slice, in order.
  ///
  /// Values are read one k ahead, across the barrier too, and the copies are spread among the steps. With no branch
  /// between them, a processor stays busy on two warps for each scheduler.
  template <int Unroll, class Step>
  SAMEBITS_DEVICE void advance(Step step) {
    const int free_stage = stage_ == 0 ? Shape::stages - 1 : stage_ - 1;
    SAMEBITS_UNROLL_BY(Unroll)
    for (int k = 0; k < Shape::depth; ++k) {
      const values now = ahead_;
      if (k + 1 == Shape::depth) {
        stage_ = stage_ == Shape::stages - 1 ? 0 : stage_ + 1;
        await_stage();
      }
      read((k + 1) % Shape::depth);
      fetch<Shape::depth - 1>(free_stage, k);
      step(now.a, now.b);
    }
  }

 private:
  static constexpr int across = Shape::cols / Shape::thread_cols;
  static constexpr bool has_square_warps = Shape::rows / Shape::thread_rows % 4 == 0;

  struct values {
    one_lane<T> a[Shape::thread_rows];
    one_lane<T> b[Shape::thread_cols];
  };

  SAMEBITS_DEVICE static T* stage_at(int stage) { return static_cast<T*>(shared_memory()) + stage * stage_size; }

  SAMEBITS_DEVICE static void await_stage() {
    await_copies<Shape::stages - 2>();
    block_barrier();
  }

  SAMEBITS_DEVICE void read(int k) {
    left::read(stage_at(stage_), k, place_down(), ahead_.a);
    right::read(stage_at(stage_) + left::stage_size, k, place_across(), ahead_.b);
  }

  template <int Turns>
  SAMEBITS_DEVICE void fetch(int stage, int turn) {
    const auto depth = static_cast<int>(least(unfetched_, Shape::depth));
    left_.template fetch<Turns>(a_, stage_at(stage), depth, turn);
    right_.template fetch<Turns>(b_, stage_at(stage) + left::stage_size, depth, turn);
    if (turn + 1 != Turns) return;
    unfetched_ -= Shape::depth;
    commit_copies();
  }

  const matrix_view<const T>& a_;
  const matrix_view<const T>& b_;
  left left_;
  right right_;
  index_t unfetched_;
  int stage_ = 0;
  values ahead_;
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device
