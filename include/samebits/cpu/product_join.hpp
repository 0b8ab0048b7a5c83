// Joining the sums of blocks to C, for the kernels that keep them in memory.
#pragma once

#include "samebits/arith/blocked.hpp"
#include "samebits/cpu/interface/product.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

/// `count` elements, from 1 to the width, that are `step` apart.
template <class V, class T>
SAMEBITS_INLINE V load_strided(const T* from, index_t step, index_t count) {
  if (step == 1) return V::load_first(from, count);
  if (step == 0) return V::load_broadcast(from);
  T lanes[V::width] = {};
  for (index_t i = 0; i < count; ++i) lanes[i] = from[i * step];
  return V::load(lanes);
}

template <class V, class T>
SAMEBITS_INLINE void store_strided(V values, T* to, index_t step, index_t count) {
  if (step == 1) return count == V::width ? values.store(to) : values.store_first(to, count);
  T lanes[V::width];
  values.store(lanes);
  for (index_t i = 0; i < count; ++i) to[i * step] = lanes[i];
}

template <class V, class T>
void join_block_sums(const block_product<T>& whole, const block_sums<T>& sums) {
  const V alpha = V::load_broadcast(&whole.alpha);
  const V beta = V::load_broadcast(&whole.beta);
  for (index_t i = 0; i < whole.rows; ++i) {
    for (index_t j = 0; j < whole.cols; j += V::width) {
      const index_t count = least(whole.cols - j, V::width);
      V acc = V::zero();
      if (whole.start.data != nullptr)
        acc = blocked_order::start(beta, load_strided<V>(whole.start.from(i, j).data, whole.start.col_step, count));
      for (index_t block = 0; block < sums.blocks; ++block)
        acc = blocked_order::join(acc, alpha, V::load(sums.data + block * sums.block_step + i * sums.row_step + j));
      store_strided(finish(acc), whole.c.from(i, j).data, whole.c.col_step, count);
    }
  }
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD
