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
  /// A plane has the rows of each member in turn.
  sequence_view<const T> blocks;

  SAMEBITS_DEVICE void operator()() const {
    using V = one_lane<T>;
    for (index_t place = index_t{block_index()} * most_threads + thread_index(); place < whole.elements();
         place += index_t{grid_blocks()} * most_threads) {
      const product_element<T> own = whole.element(place);
      const index_t i = place / whole.c.cols();
      const index_t j = place - i * whole.c.cols();
      V acc = own.start == nullptr ? V::zero() : blocked_order::start(V{whole.beta}, V{*own.start});
      SAMEBITS_UNROLL_BY(16)
      for (index_t block = 0; block < blocks.steps(); ++block)
        acc = blocked_order::join(acc, V{whole.alpha}, V{blocks(block, i, j)});
      finish(acc).store(own.c);
    }
  }
};

template <class T>
void join_blocks(const queue& q, const product<T>& whole, const sequence_view<const T>& blocks) {
  constexpr int threads = join_kernel<T>::most_threads;
  q.launch(join_kernel<T>{whole, blocks}, {divide_up(whole.elements(), threads), threads});
}

template <class T>
sequence_view<T> planes_in(void* scratch, index_t count, const product_size& size) {
  return time_major(static_cast<T*>(scratch), count, size.members * size.rows, round_up(size.cols, packet_size<T>))
      .slice_cols(0, size.cols);
}

template <class Shape, class T>
void multiply_whole(const queue& q, const product<T>& whole) {
  using kernel = tile_kernel<T, Shape>;
  q.launch(kernel{whole, 0, 0}, {kernel::stream::tiles(whole.c.rows(), whole.c.cols()) * whole.batch.count(),
                                 Shape::threads, kernel::shared_bytes(whole.depth())});
}

/// Each block of k of a * transposed(b) to its own plane.
template <class Shape, class T>
void multiply_blocks(const queue& q, const matrix_view<const T>& a, const matrix_view<const T>& b,
                     const sequence_view<T>& blocks, product_batch batch = {}) {
  using kernel = tile_kernel<T, Shape>;
  batch.inner_step.c = a.rows() * blocks.row_step();
  batch.outer_step.c = batch.inner * batch.inner_step.c;
  q.launch(kernel{{a, b, {}, blocks.step(0).slice_rows(0, a.rows()), 1, 0, batch}, blocks.steps(), blocks.time_step()},
           {kernel::stream::tiles(a.rows(), b.rows()) * batch.count() * blocks.steps(), Shape::threads,
            kernel::shared_bytes(blocked_order::depth)});
}

/// For so many blocks of k at a time, `multiply_some(k, depth, blocks)` fills their planes, and they are then joined.
template <class T, class MultiplySome>
void multiply_in_rounds(queue& q, product<T> whole, index_t blocks_at_once, MultiplySome multiply_some) {
  const product_size size = {whole.c.rows(), whole.c.cols(), whole.depth(), whole.batch.count()};
  const stream_scratch scratch(q, blocks_at_once * size.plane_bytes<T>());
  for (index_t k = 0; k < size.depth; k += blocks_at_once * blocked_order::depth) {
    const index_t depth = least(size.depth - k, blocks_at_once * blocked_order::depth);
    const auto blocks = planes_in<T>(scratch.data(), divide_up(depth, blocked_order::depth), size);
    multiply_some(k, depth, blocks);
    join_blocks<T>(q, whole, blocks);
    whole.start = whole.c;
    whole.batch.outer_step.start = whole.batch.outer_step.c;
    whole.batch.inner_step.start = whole.batch.inner_step.c;
    whole.beta = 1;
  }
}

template <class Shape, class T>
void multiply_in_tiles(queue& q, const product<T>& whole, index_t blocks_at_once) {
  if (blocks_at_once == 0) return multiply_whole<Shape>(q, whole);
  multiply_in_rounds(q, whole, blocks_at_once, [&](index_t k, index_t depth, const sequence_view<T>& blocks) {
    multiply_blocks<Shape, T>(q, whole.a.slice_cols(k, depth), whole.b.slice_cols(k, depth), blocks, whole.batch);
  });
}

template <class T, class Visit>
void with_tile(const product_plan& plan, Visit visit) {
  for_each_tile(tuning::product_tiles<T>(), [&](auto shape, int place) {
    if (place == plan.tile) visit(shape);
  });
}

/// Members that share B, and whose rows follow each other, are one product.
template <class T>
product<T> with_members_as_rows(product<T> whole) {
  product_batch& batch = whole.batch;
  const product_offsets step = batch.inner_step;
  const index_t rows = whole.c.rows();
  const auto goes_on = [&](const auto& m, index_t by) {
    return m.data() == nullptr || rows == 1 || by == rows * m.row_step();
  };
  if (batch.inner == 1 || step.b != 0 || !goes_on(whole.a, step.a) || !goes_on(whole.start, step.start) ||
      !goes_on(whole.c, step.c))
    return whole;
  const auto lengthen = [&](auto& m, index_t by) {
    m = {m.data(), batch.inner * rows, m.cols(), by / rows, m.col_step()};
  };
  lengthen(whole.a, step.a);
  lengthen(whole.start, step.start);
  lengthen(whole.c, step.c);
  batch.inner = 1;
  return whole;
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
  if (whole.elements() == 0) return;
  if (whole.depth() == 0) return join_blocks<T>(q, whole, {});
  whole = oriented(with_members_as_rows(whole));
  const product_plan plan =
      plan_product<T>(q.limits(), {whole.c.rows(), whole.c.cols(), whole.depth(), whole.batch.count()},
                      least(q.spare_scratch(), tuning::most_partial_bytes));
  with_tile<T>(plan, [&]<class Shape>(Shape /*shape*/) { multiply_in_tiles<Shape>(q, whole, plan.blocks_at_once); });
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device
