// Products with 16-bit arrays. A few rows read a 16-bit factor as it is, since their time is that of reading it. All
// other 16-bit arrays are widened into scratch.
#pragma once

#include "samebits/detail/exact_products/cuda/exact_product.cuh"
#include "samebits/detail/layouts/arguments.hpp"
#include "samebits/detail/layouts/cuda/stand_in.cuh"
#include "samebits/detail/products/arguments.hpp"
#include "samebits/detail/products/cuda/batched_product.cuh"
#include "samebits/detail/products/cuda/warp_dots.cuh"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

/// Each block of k of a * transposed(b) to its own plane. A warp takes one block of 32 columns.
template <class T>
struct widening_kernel : warp_dots<T> {
  using dots = warp_dots<T>;

  matrix_view<const T> a;
  matrix_view<const any_stored<T>> b;
  sequence_view<T> blocks;

  SAMEBITS_HD index_t row_groups() const { return divide_up(a.rows(), dots::rows); }
  SAMEBITS_HD index_t tasks() const { return divide_up(b.rows(), warp_size) * blocks.steps() * row_groups(); }

  SAMEBITS_DEVICE void operator()() const {
    const warp_group alone = {1};
    for (index_t task = alone.first_task(); task < tasks(); task += alone.task_stride()) {
      const index_t i = task % row_groups() * dots::rows;
      const index_t block = task / row_groups() % blocks.steps();
      const index_t j = task / row_groups() / blocks.steps() * warp_size;
      one_lane<T> p[dots::rows] = {};
      dots::step(
          p, {b.data() + j * b.row_step(), least(b.rows() - j, warp_size), b.cols(), b.row_step(), b.col_step()},
          [&](int r) { return i + r < a.rows() ? &a(i + r, 0) : nullptr; }, a.col_step(), block * blocked_order::depth);
      SAMEBITS_UNROLL
      for (int r = 0; r < dots::rows; ++r) {
        if (i + r < a.rows() && j + lane_index() < b.rows()) p[r].store(&blocks(block, i + r, j + lane_index()));
      }
    }
  }
};

/// `whole` has no `b` of its own.
template <class T>
void multiply_widening(queue& q, product<T> whole, const matrix_view<const any_stored<T>>& b) {
  const product_size size = {whole.c.rows(), whole.c.cols(), whole.depth()};
  const index_t fitting = least(q.spare_scratch(), tuning::most_partial_bytes) / size.plane_bytes<T>();
  multiply_in_rounds(q, whole, greatest(least(fitting, size.blocks()), 1),
                     [&](index_t k, index_t depth, const sequence_view<T>& blocks) {
                       const widening_kernel<T> kernel = {
                           {}, whole.a.slice_cols(k, depth), b.slice_cols(k, depth), blocks};
                       q.launch(kernel, kernel.shape_for(kernel.tasks()));
                     });
}

/// c = alpha * a * transposed(b) + beta * c, or + bias if there is one.
template <class Any, class Method>
void multiply_mixed(queue& q, const matrix_view<const Any>& a, const matrix_view<const Any>& b,
                    const vector_view<const Any>& bias, const matrix_view<Any>& c, gemm_options<float> options,
                    Method method) {
  using T = computed_as<Any>;
  if (c.empty()) return;
  const stand_in<Any> out(q, c);
  const stand_in<const Any> left(q, a);
  const stand_in<const Any> biases(q, bias);
  product<T> whole = linear_product<T>(left.matrix(), {}, biases.vector(), out.matrix());
  whole.alpha = options.alpha;
  if (!is_zero(options.beta)) {
    out.read();
    whole.start = whole.c;
    whole.beta = options.beta;
  }
  if (std::same_as<Method, blocked_t> && !is_computed(b.data()) && c.rows() <= tuning::most_widening_rows &&
      whole.depth() > 0) {
    multiply_widening(q, whole, b);
  } else {
    const stand_in<const Any> right(q, b);
    whole.b = right.matrix();
    multiply(q, whole, method);
  }
  out.write_back();
}

template <class Any, class Method>
void multiply_mixed_batch(queue& q, const tensor_view<const Any>& a, const tensor_view<const Any>& b,
                          const tensor_view<Any>& c, gemm_options<float> options, Method method) {
  if (c.empty()) return;
  if (length_along(c, ~0U) == c.size(-2) * c.size(-1)) {
    const matrix_view<const Any> left = first_matrix(a);
    const matrix_view<const Any> right = transposed(first_matrix(b));
    const matrix_view<Any> out = first_matrix(c);
    // The transposed product has the same bits.
    return out.rows() <= out.cols() ? multiply_mixed<Any>(q, left, right, {}, out, options, method)
                                    : multiply_mixed<Any>(q, right, left, {}, transposed(out), options, method);
  }
  const stand_in<Any> out(q, c);
  const stand_in<const Any> left(q, a);
  const stand_in<const Any> right(q, b);
  if (!is_zero(options.beta)) out.read();
  multiply_batch(q, left.tensor(), right.tensor(), out.tensor(), options.alpha, options.beta, method);
  out.write_back();
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device
