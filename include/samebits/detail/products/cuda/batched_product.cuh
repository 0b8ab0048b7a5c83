// Batches of products along any axes.
#pragma once

#include "samebits/detail/layouts/formula/axis_walk.hpp"
#include "samebits/detail/products/cuda/blocked_product.cuh"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

/// Two axes are one launch. If more are left once they are merged, it takes the longest two at a time.
template <class T, class Method>
void multiply_batch(queue& q, const tensor_view<const T>& a, const tensor_view<const T>& b, const tensor_view<T>& c,
                    T alpha, T beta, Method method) {
  if (c.empty()) return;
  axis_walk<3> axes;
  // An empty factor may have no memory to step through.
  const index_t moves = a.empty() ? 0 : 1;
  for (int i = 0; i + 2 < c.rank(); ++i)
    axes.append(
        {c.size(i), {c.step(i), moves * broadcast_step(a, i, c.rank()), moves * broadcast_step(b, i, c.rank())}});
  axes.follow(0);
  const auto offsets = [](const index_t(&of)[3]) { return product_offsets{of[1], of[2], of[0], of[0]}; };
  const auto inner = axes.remove(axes.rank() > 2 ? axes.longest() : axes.rank() - 1);
  const auto outer = axes.remove(axes.longest());
  for (index_t i = 0; i < axes.size(); ++i) {
    const product_offsets at = offsets(axes.at(i).offset);
    const auto member = [](const auto& view, index_t offset) {
      return strided(view.data() + offset, view.size(-2), view.size(-1), view.step(-2), view.step(-1));
    };
    product<T> some = gemm_product<T>(member(a, at.a), member(b, at.b), member(c, at.c), alpha, beta);
    some.batch = {outer.size, inner.size, offsets(outer.step), offsets(inner.step)};
    multiply(q, some, method);
  }
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device
