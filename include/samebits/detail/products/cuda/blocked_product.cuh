// The driver of `blocked` products.
#pragma once

#include "samebits/detail/base/choices.hpp"
#include "samebits/detail/gpu/tuning.cuh"
#include "samebits/detail/products/cuda/product_plan.cuh"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

/// A thread joins one element's separate blocks, in order. There may be none.
template <class T>
struct join_kernel {
  static constexpr int most_threads = tuning::join_of_blocks.threads;
  static constexpr int least_blocks = tuning::join_of_blocks.blocks;

  product<T> whole;
  sequence_view<const T> blocks;

  SAMEBITS_DEVICE void operator()() const {
    using V = one_lane<T>;
    const index_t cols = whole.c.cols();
    for (index_t place = index_t{block_index()} * most_threads + thread_index(); place < whole.c.rows() * cols;
         place += index_t{grid_blocks()} * most_threads) {
      const index_t i = place / cols;
      const index_t j = place - i * cols;
      const T* const start = whole.start_of(i, j);
      V acc = start == nullptr ? V::zero() : blocked_order::start(V{whole.beta}, V{*start});
      SAMEBITS_UNROLL_BY(16)
      for (index_t block = 0; block < blocks.steps(); ++block)
        acc = blocked_order::join(acc, V{whole.alpha}, V{blocks(block, i, j)});
      finish(acc).store(&whole.c(i, j));
    }
  }
};

template <class T>
void join_blocks(const queue& q, const product<T>& whole, const sequence_view<const T>& blocks) {
  constexpr int threads = join_kernel<T>::most_threads;
  q.launch(join_kernel<T>{whole, blocks}, {divide_up(whole.c.rows() * whole.c.cols(), threads), threads});
}

template <class T>
sequence_view<T> planes_in(void* scratch, index_t count, const product_size& size) {
  return time_major(static_cast<T*>(scratch), count, size.rows, round_up(size.cols, packet_size<T>))
      .slice_cols(0, size.cols);
}

template <class Shape, class T>
void multiply_whole(const queue& q, const product<T>& whole) {
  using kernel = tile_kernel<T, Shape>;
  q.launch(kernel{whole, 0, 0}, {kernel::stream::tiles(whole.c.rows(), whole.c.cols()), Shape::threads,
                                 kernel::shared_bytes(whole.depth())});
}

/// Each block of k of a * transposed(b) to its own plane.
template <class Shape, class T>
void multiply_blocks(const queue& q, const matrix_view<const T>& a, const matrix_view<const T>& b,
                     const sequence_view<T>& blocks) {
  using kernel = tile_kernel<T, Shape>;
  q.launch(kernel{{a, b, {}, blocks.step(0), 1, 0}, blocks.steps(), blocks.time_step()},
           {kernel::stream::tiles(a.rows(), b.rows()) * blocks.steps(), Shape::threads,
            kernel::shared_bytes(blocked_order::depth)});
}

template <class Shape, class T>
void multiply_in_tiles(queue& q, product<T> whole, index_t blocks_at_once) {
  if (blocks_at_once == 0) return multiply_whole<Shape>(q, whole);
  const product_size size = {whole.c.rows(), whole.c.cols(), whole.depth()};
  const stream_scratch scratch(q, blocks_at_once * size.plane_bytes<T>());
  for (index_t k = 0; k < size.depth; k += blocks_at_once * blocked_order::depth) {
    const index_t depth = least(size.depth - k, blocks_at_once * blocked_order::depth);
    const auto blocks = planes_in<T>(scratch.data(), divide_up(depth, blocked_order::depth), size);
    multiply_blocks<Shape, T>(q, whole.a.slice_cols(k, depth), whole.b.slice_cols(k, depth), blocks);
    join_blocks<T>(q, whole, blocks);
    whole.start = whole.c;
    whole.beta = 1;
  }
}

template <class T, class Visit>
void with_tile(const product_plan& plan, Visit visit) {
  for_each_tile(tuning::product_tiles<T>(), [&](auto shape, int place) {
    if (place == plan.tile) visit(shape);
  });
}

/// A short side becomes the rows. If neither is short, the rows of C are to be adjacent.
template <class T>
product<T> oriented(const product<T>& whole) {
  const matrix_view<T>& c = whole.c;
  const bool is_short = least(c.rows(), c.cols()) <= tuning::short_side;
  return (is_short ? c.cols() < c.rows() : absolute(c.row_step()) < absolute(c.col_step())) ? whole.flipped() : whole;
}

template <class T>
void multiply(queue& q, product<T> whole, blocked_t /*method*/) {
  if (whole.c.empty()) return;
  if (whole.depth() == 0) return join_blocks<T>(q, whole, {});
  whole = oriented(whole);
  const product_plan plan = plan_product<T>(q.limits(), {whole.c.rows(), whole.c.cols(), whole.depth()},
                                            least(q.spare_scratch(), tuning::most_partial_bytes));
  with_tile<T>(plan, [&]<class Shape>(Shape /*shape*/) { multiply_in_tiles<Shape>(q, whole, plan.blocks_at_once); });
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device
