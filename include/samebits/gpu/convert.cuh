// The conversions of convert.hpp.
#pragma once

#include "samebits/detail/base/mixed_types.hpp"
#include "samebits/detail/layouts/cuda/copy_elements.cuh"
#include "samebits/gpu/context.cuh"

namespace samebits::gpu {

template <detail::mixed Any = any_float>
SAMEBITS_PER_BUILD void convert(const context& ctx, const detail::tensor_in<Any>& x, const detail::tensor_out<Any>& y) {
  const detail::tensor_argument in("convert", "x", x);
  const detail::tensor_argument out("convert", "y", y);
  in.require_same_shape(out);
  out.require_apart_or_in_place(in);
  const auto q = detail::gpu_access::queue("convert", ctx);
  q.require_on_device(in);
  q.require_on_device(out);
  detail::device::copy_elements<Any>(q, x, y);
}

SAMEBITS_REFUSE_MIXED_TYPES(convert)

}  // namespace samebits::gpu
