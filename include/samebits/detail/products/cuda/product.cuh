// A matrix product, as the GPU kernels take it.
#pragma once

#include "samebits/detail/base/views.hpp"
#include "samebits/detail/gpu/primitives.cuh"
#include "samebits/detail/lanes/one_lane.hpp"
#include "samebits/detail/products/formula/blocked_order.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

struct product_offsets {
  index_t a;
  index_t b;
  index_t start;
  index_t c;
};

/// The members of a batch of products, along two axes.
struct product_batch {
  index_t outer = 1;
  index_t inner = 1;
  product_offsets outer_step = {};
  product_offsets inner_step = {};

  SAMEBITS_HD index_t count() const { return outer * inner; }

  SAMEBITS_HD product_offsets at(index_t member) const {
    const index_t i = outer == 1 ? 0 : member / inner;
    const index_t j = member - i * inner;
    return {i * outer_step.a + j * inner_step.a, i * outer_step.b + j * inner_step.b,
            i * outer_step.start + j * inner_step.start, i * outer_step.c + j * inner_step.c};
  }

  product_batch flipped() const {
    const auto flip = [](const product_offsets& step) { return product_offsets{step.b, step.a, step.start, step.c}; };
    return {outer, inner, flip(outer_step), flip(inner_step)};
  }
};

/// One element of one member.
template <class T>
struct product_element {
  vector_view<const T> a;
  vector_view<const T> b;
  /// Null if it is absent.
  const T* start;
  T* c;
};

/// c = alpha * a * transposed(b) + beta * start. Without data, `start` is absent. The views are of the first member.
template <class T>
struct product {
  matrix_view<const T> a;
  matrix_view<const T> b;
  matrix_view<const T> start;
  matrix_view<T> c;
  T alpha;
  T beta;
  product_batch batch = {};

  /// 0 if A and B are not to be read.
  SAMEBITS_HD index_t depth() const { return is_zero(alpha) ? 0 : a.cols(); }

  SAMEBITS_HD index_t elements() const { return batch.count() * c.rows() * c.cols(); }

  /// They are numbered member by member, and then row by row.
  SAMEBITS_DEVICE product_element<T> element(index_t number) const {
    const index_t row = number / c.cols();
    const index_t member = row / c.rows();
    const index_t i = row - member * c.rows();
    const index_t j = number - row * c.cols();
    const product_offsets at = batch.at(member);
    const auto line = [](const matrix_view<const T>& m, index_t offset) {
      return vector_view<const T>(m.cols() == 0 ? nullptr : m.data() + offset, m.cols(), m.col_step());
    };
    return {line(a, at.a + i * a.row_step()), line(b, at.b + j * b.row_step()),
            start.data() == nullptr ? nullptr : &start(i, j) + at.start, &c(i, j) + at.c};
  }

  /// The transposed product has the same bits.
  product flipped() const { return {b, a, transposed(start), transposed(c), alpha, beta, batch.flipped()}; }
};

template <class T>
product<T> gemm_product(const matrix_view<const T>& a, const matrix_view<const T>& b, const matrix_view<T>& c, T alpha,
                        T beta) {
  return {a, transposed(b), is_zero(beta) ? matrix_view<T>() : c, c, alpha, beta};
}

template <class T>
product<T> linear_product(const matrix_view<const T>& x, const matrix_view<const T>& weight,
                          const vector_view<const T>& bias, const matrix_view<T>& y) {
  return {x, weight, {bias.size() == 0 ? nullptr : bias.data(), y.rows(), y.cols(), 0, bias.step()}, y, 1, 1};
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device
