// The cumulative sum of cumsum.hpp, and the scatter of scatter.hpp.
#pragma once

#include "samebits/detail/base/mixed_types.hpp"
#include "samebits/detail/scans/arguments/cumsum_options.hpp"
#include "samebits/detail/scans/arguments/same_shape.hpp"
#include "samebits/detail/scans/cuda/prefix_sums.cuh"
#include "samebits/detail/scans/cuda/scatter_sums.cuh"
#include "samebits/gpu/context.cuh"

namespace samebits::gpu {

template <detail::writable_tensor Y>
SAMEBITS_PER_BUILD void cumsum(const context& ctx, const detail::tensor_in<detail::tensor_element<Y>>& x,
                               detail::any_index axis, Y&& y, cumsum_options options = {}) {
  const tensor_view<detail::tensor_element<Y>>& out = y;
  detail::check_like_input("cumsum", "x", x, "y", out);
  auto q = detail::gpu_access::queue("cumsum", ctx);
  q.require_on_device("x", x);
  q.require_on_device("y", out);
  detail::device::scan_axis(q, x, detail::checked_axis("cumsum", axis, x.rank()), out, options.reverse);
}

/// Of a whole vector.
template <detail::writable_vector Y>
SAMEBITS_PER_BUILD void cumsum(const context& ctx, detail::vector_in<detail::value_of<Y>> x, Y&& y,
                               cumsum_options options = {}) {
  gpu::cumsum(ctx, x, 0, y, options);
}

/// The indices are on the device. The call waits for the stream until they are checked, so a graph cannot capture it.
template <detail::integer_tensor Indices, detail::writable_tensor Y>
SAMEBITS_PER_BUILD void scatter_add(const context& ctx, const detail::tensor_in<detail::tensor_element<Y>>& x,
                                    detail::any_index axis, Indices&& indices, Y&& y) {
  using T = detail::tensor_element<Y>;
  const tensor_view<T>& out = y;
  auto q = detail::gpu_access::queue("scatter_add", ctx);
  const auto named =
      detail::check_indexed_shapes<T>(q.call(), {"x", x}, axis, indices, {"y", out}, detail::written::places);
  q.require_on_device("x", x);
  q.require_on_device("indices", named.view);
  q.require_on_device("y", out);
  detail::device::scatter_sums(q, x, named, out);
}

SAMEBITS_REFUSE_MIXED_TYPES(cumsum)
SAMEBITS_REFUSE_MIXED_TYPES(scatter_add)

}  // namespace samebits::gpu
