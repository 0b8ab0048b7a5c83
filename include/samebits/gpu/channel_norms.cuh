// The norms of channel_norms.hpp.
#pragma once

#include "samebits/detail/base/mixed_types.hpp"
#include "samebits/detail/images/cuda/normalize_channels.cuh"
#include "samebits/gpu/context.cuh"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

template <class T>
queue queue_for_norm(const char* call, const gpu::context& ctx, const tensor_view<const T>& x,
                     const batch_norm_parameters<T>& norm, const tensor_view<T>& y) {
  check_channel_map(call, x, y, norm);
  queue q = gpu_access::queue(call, ctx);
  q.require_on_device("X", x);
  q.require_on_device("Y", y);
  require_norm_on_device(q, norm);
  return q;
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device

namespace samebits::gpu {

template <detail::real T>
SAMEBITS_PER_BUILD void batch_norm(const context& ctx, const detail::tensor_in<T>& x,
                                   const std::type_identity_t<batch_norm_parameters<T>>& parameters,
                                   const tensor_view<T>& y) {
  const auto q = detail::device::queue_for_norm("batch_norm", ctx, x, parameters, y);
  detail::check_channel_statistics(q.call(), x.size(1), parameters);
  detail::device::normalize_channels(q, x, parameters, y);
}

template <detail::real T>
SAMEBITS_PER_BUILD void group_norm(const context& ctx, const detail::tensor_in<T>& x, detail::any_index groups,
                                   const tensor_view<T>& y,
                                   const std::type_identity_t<group_norm_options<T>>& options = {}) {
  const batch_norm_parameters<T> norm = {{}, {}, options.weight, options.bias, options.epsilon};
  auto q = detail::device::queue_for_norm("group_norm", ctx, x, norm, y);
  detail::check_channel_groups(q.call(), x.size(1), groups);
  detail::device::normalize_groups(q, x, groups, norm, y);
}

template <detail::real T>
SAMEBITS_PER_BUILD void instance_norm(const context& ctx, const detail::tensor_in<T>& x, const tensor_view<T>& y,
                                      const std::type_identity_t<group_norm_options<T>>& options = {}) {
  const batch_norm_parameters<T> norm = {{}, {}, options.weight, options.bias, options.epsilon};
  auto q = detail::device::queue_for_norm("instance_norm", ctx, x, norm, y);
  detail::device::normalize_groups(q, x, x.size(1), norm, y);
}

SAMEBITS_REFUSE_MIXED_TYPES(batch_norm)
SAMEBITS_REFUSE_MIXED_TYPES(group_norm)
SAMEBITS_REFUSE_MIXED_TYPES(instance_norm)

}  // namespace samebits::gpu
