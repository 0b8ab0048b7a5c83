// The attention of attention.hpp. `key_mask` may be in host or in device memory.
#pragma once

#include "samebits/detail/attention/cuda/attend.cuh"
#include "samebits/detail/base/mixed_types.hpp"
#include "samebits/gpu/context.cuh"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

template <class T, class In, class Out>
queue queue_for_attention(const gpu::context& ctx, const In& q, const In& k, const In& v, const Out& out,
                          const attention_options<T>& options) {
  queue work = gpu_access::queue("attention", ctx);
  work.require_on_device("Q", q);
  work.require_on_device("K", k);
  work.require_on_device("V", v);
  work.require_on_device("out", out);
  work.require_on_device("bias", options.bias.planes);
  return work;
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device

namespace samebits::gpu {

template <detail::real T>
SAMEBITS_PER_BUILD void attention(const context& ctx, detail::sequence_in<T> q, detail::sequence_in<T> k,
                                  detail::sequence_in<T> v, sequence_view<T> out,
                                  const std::type_identity_t<attention_options<T>>& options = {}) {
  detail::check_attention<T, sequence_view>(q, k, v, out, options, q.steps(), k.steps(), q.batch());
  auto work = detail::device::queue_for_attention(ctx, q, k, v, out, options);
  detail::device::attend<T>(work, q, k, v, out, options);
}

template <detail::real T>
SAMEBITS_PER_BUILD void attention(const context& ctx, detail::matrix_in<T> q, detail::matrix_in<T> k,
                                  detail::matrix_in<T> v, matrix_view<T> out,
                                  const std::type_identity_t<attention_options<T>>& options = {}) {
  using detail::as_steps;
  detail::check_attention<T, matrix_view>(q, k, v, out, options, q.rows(), k.rows(), 1);
  auto work = detail::device::queue_for_attention(ctx, q, k, v, out, options);
  detail::device::attend<T>(work, as_steps(q), as_steps(k), as_steps(v), as_steps(out), options);
}

// Where some array is 16-bit.

template <detail::mixed Any = any_float>
SAMEBITS_PER_BUILD void attention(const context& ctx, detail::sequence_in<Any> q, detail::sequence_in<Any> k,
                                  detail::sequence_in<Any> v, std::type_identity_t<sequence_view<Any>> out,
                                  const attention_options<float>& options = {}) {
  detail::check_attention<Any, sequence_view>(q, k, v, out, options, q.steps(), k.steps(), q.batch());
  auto work = detail::device::queue_for_attention(ctx, q, k, v, out, options);
  detail::device::attend<Any>(work, q, k, v, out, options);
}

template <detail::mixed Any = any_float>
SAMEBITS_PER_BUILD void attention(const context& ctx, detail::matrix_in<Any> q, detail::matrix_in<Any> k,
                                  detail::matrix_in<Any> v, detail::matrix_out<Any> out,
                                  const attention_options<float>& options = {}) {
  using detail::as_steps;
  detail::check_attention<Any, matrix_view>(q, k, v, out, options, q.rows(), k.rows(), 1);
  auto work = detail::device::queue_for_attention(ctx, q, k, v, out, options);
  detail::device::attend<Any>(work, as_steps(q), as_steps(k), as_steps(v), as_steps(out), options);
}

SAMEBITS_REFUSE_MIXED_TYPES(attention)

}  // namespace samebits::gpu
