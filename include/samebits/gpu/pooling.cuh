// The pooling of pooling.hpp.
#pragma once

#include "samebits/detail/base/mixed_types.hpp"
#include "samebits/detail/images/cuda/pool.cuh"
#include "samebits/gpu/context.cuh"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

/// `options` is null for adaptive pooling.
template <class T>
void check_and_pool(const char* call, const gpu::context& ctx, bool averages, const tensor_view<const T>& x,
                    const tensor_view<T>& y, const pooling_options* options) {
  const pooling_form form = checked_pooling_forward(call, x, y, options);
  const queue q = gpu_access::queue(call, ctx);
  q.require_on_device("X", x);
  q.require_on_device("Y", y);
  pool(q, form, averages, x, y);
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device

namespace samebits::gpu {

template <detail::real T>
SAMEBITS_PER_BUILD void max_pool(const context& ctx, const detail::tensor_in<T>& x, const tensor_view<T>& y,
                                 const pooling_options& options) {
  detail::device::check_and_pool<T>("max_pool", ctx, false, x, y, &options);
}

template <detail::real T>
SAMEBITS_PER_BUILD void average_pool(const context& ctx, const detail::tensor_in<T>& x, const tensor_view<T>& y,
                                     const pooling_options& options) {
  detail::device::check_and_pool<T>("average_pool", ctx, true, x, y, &options);
}

template <detail::real T>
SAMEBITS_PER_BUILD void adaptive_max_pool(const context& ctx, const detail::tensor_in<T>& x, const tensor_view<T>& y) {
  detail::device::check_and_pool<T>("adaptive_max_pool", ctx, false, x, y, nullptr);
}

template <detail::real T>
SAMEBITS_PER_BUILD void adaptive_average_pool(const context& ctx, const detail::tensor_in<T>& x,
                                              const tensor_view<T>& y) {
  detail::device::check_and_pool<T>("adaptive_average_pool", ctx, true, x, y, nullptr);
}

SAMEBITS_REFUSE_MIXED_TYPES(max_pool)
SAMEBITS_REFUSE_MIXED_TYPES(average_pool)
SAMEBITS_REFUSE_MIXED_TYPES(adaptive_max_pool)
SAMEBITS_REFUSE_MIXED_TYPES(adaptive_average_pool)

}  // namespace samebits::gpu
