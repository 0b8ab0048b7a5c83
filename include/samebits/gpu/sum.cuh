// The sums and statistics of sum.hpp and statistics.hpp. A single result goes to `result`, in device memory.
#pragma once

#include "samebits/detail/base/mixed_types.hpp"
#include "samebits/detail/products/cuda/blocked_product.cuh"
#include "samebits/detail/sums/arguments.hpp"
#include "samebits/detail/sums/cuda/sums_along.cuh"
#include "samebits/gpu/context.cuh"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

template <class T>
queue queue_for_total(const char* call, const gpu::context& ctx, const vector_view<const T>& x, T* result) {
  const argument in(call, "x", x);
  const argument out(call, "result", strided(result, 1, 1));
  out.require_apart(in);
  queue q = gpu_access::queue(call, ctx);
  q.require_on_device(in);
  q.require_on_device(out);
  return q;
}

template <class Method, class T>
void sum_rows(const char* call, const gpu::context& ctx, Method method, const matrix_view<const T>& a, bool transposes,
              const vector_view<T>& out) {
  queue q = gpu_access::queue(call, ctx);
  q.require_on_device("A", a);
  q.require_on_device("out", out);
  sum_lines(q, method, value_source<T>{transposes ? transposed(a) : a}, {out});
}

template <class T>
queue queue_for_reduction(const char* call, const gpu::context& ctx, const tensor_view<const T>& x,
                          const tensor_view<T>& out) {
  queue q = gpu_access::queue(call, ctx);
  q.require_on_device("x", x);
  q.require_on_device("out", out);
  return q;
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device

namespace samebits::gpu {

template <detail::real T, detail::sum_method Method = pairwise_t>
SAMEBITS_PER_BUILD void sum(const context& ctx, detail::vector_in<T> x, T* result, Method method = pairwise) {
  auto q = detail::device::queue_for_total("sum", ctx, x, result);
  detail::device::sum_lines(q, method, detail::device::value_source<T>{detail::as_row(x)}, {{result, 1, 1}});
}

template <detail::real T, detail::dot_method Method = pairwise_t>
SAMEBITS_PER_BUILD void dot(const context& ctx, detail::vector_in<T> x, detail::vector_in<T> y, T* result,
                            Method method = pairwise) {
  namespace device = detail::device;
  const detail::argument right("dot", "y", y);
  detail::argument("dot", "result", strided(result, 1, 1)).require_apart(right);
  auto q = device::queue_for_total("dot", ctx, x, result);
  detail::require_equal_lengths("dot", x, y);
  q.require_on_device(right);
  if constexpr (std::same_as<Method, blocked_t>) {
    device::multiply<T>(q, {detail::as_row(x), detail::as_row(y), {}, row_major(result, 1, 1), 1, 0}, method);
  } else {
    device::sum_lines(q, method, device::product_source<T>{detail::as_row(x), detail::as_row(y)}, {{result, 1, 1}});
  }
}

template <detail::writable_vector Out, detail::sum_method Method = pairwise_t>
SAMEBITS_PER_BUILD void row_sums(const context& ctx, detail::matrix_in<detail::value_of<Out>> a, Out&& out,
                                 Method method = pairwise) {
  detail::check_row_sums(a, detail::view_of(out));
  detail::device::sum_rows("row_sums", ctx, method, a, false, detail::view_of(out));
}

template <detail::writable_vector Out, detail::sum_method Method = pairwise_t>
SAMEBITS_PER_BUILD void col_sums(const context& ctx, detail::matrix_in<detail::value_of<Out>> a, Out&& out,
                                 Method method = pairwise) {
  detail::check_col_sums(a, detail::view_of(out));
  detail::device::sum_rows("col_sums", ctx, method, a, true, detail::view_of(out));
}

template <detail::real T, detail::sum_method Method = pairwise_t>
SAMEBITS_PER_BUILD void mean(const context& ctx, detail::vector_in<T> x, T* result, Method method = pairwise) {
  auto q = detail::device::queue_for_total("mean", ctx, x, result);
  detail::device::find_means<Method, T>(q, method, detail::as_row(x), {result, 1, 1});
}

template <detail::real T, detail::sum_method Method>
SAMEBITS_PER_BUILD void variance(const context& ctx, detail::vector_in<T> x, T* result, Method method,
                                 variance_options options = {}) {
  detail::check_variance_options(options);
  auto q = detail::device::queue_for_total("variance", ctx, x, result);
  detail::device::find_variances<Method, T>(q, method, detail::as_row(x), options.correction, {result, 1, 1});
}

template <detail::real T>
SAMEBITS_PER_BUILD void variance(const context& ctx, detail::vector_in<T> x, T* result, variance_options options = {}) {
  gpu::variance(ctx, x, result, pairwise, options);
}

template <detail::real T, detail::sum_method Method = pairwise_t>
SAMEBITS_PER_BUILD void norm2(const context& ctx, detail::vector_in<T> x, T* result, Method method = pairwise) {
  auto q = detail::device::queue_for_total("norm2", ctx, x, result);
  detail::device::find_norms<Method, T>(q, method, detail::as_row(x), {result, 1, 1});
}

// Along some axes of a tensor view, or of any other view, for all its lines at once.

template <detail::writable_tensor Out, detail::sum_method Method = pairwise_t>
SAMEBITS_PER_BUILD void sum(const context& ctx, const detail::tensor_in<detail::tensor_element<Out>>& x,
                            const detail::index_list& axes, Out&& out, Method method = pairwise) {
  const tensor_view<detail::tensor_element<Out>>& result = out;
  const std::uint32_t chosen = detail::check_reduction("sum", x, axes, result);
  auto q = detail::device::queue_for_reduction("sum", ctx, x, result);
  detail::device::sum_along(q, method, x, chosen, result);
}

template <detail::writable_tensor Out, detail::sum_method Method = pairwise_t>
SAMEBITS_PER_BUILD void dot(const context& ctx, const detail::tensor_in<detail::tensor_element<Out>>& x,
                            const detail::tensor_in<detail::tensor_element<Out>>& y, const detail::index_list& axes,
                            Out&& out, Method method = pairwise) {
  const tensor_view<detail::tensor_element<Out>>& result = out;
  const std::uint32_t chosen = detail::check_dot_along(x, y, axes, result);
  auto q = detail::device::queue_for_reduction("dot", ctx, x, result);
  q.require_on_device("y", y);
  using T = detail::tensor_element<Out>;
  detail::device::reduce_lines(q, x, chosen, result, [&](const auto& lines, const auto& results) {
    const detail::device::lines_along<T> others(q, y, chosen);
    detail::device::sum_lines(q, method, detail::device::product_source<T>{lines, others.matrix(), true}, {results});
  });
}

template <detail::writable_tensor Out, detail::sum_method Method = pairwise_t>
SAMEBITS_PER_BUILD void mean(const context& ctx, const detail::tensor_in<detail::tensor_element<Out>>& x,
                             const detail::index_list& axes, Out&& out, Method method = pairwise) {
  const tensor_view<detail::tensor_element<Out>>& result = out;
  const std::uint32_t chosen = detail::check_reduction("mean", x, axes, result);
  auto q = detail::device::queue_for_reduction("mean", ctx, x, result);
  detail::device::sum_along(q, method, x, chosen, result, detail::length_along(x, chosen));
}

template <detail::writable_tensor Out, detail::sum_method Method>
SAMEBITS_PER_BUILD void variance(const context& ctx, const detail::tensor_in<detail::tensor_element<Out>>& x,
                                 const detail::index_list& axes, Out&& out, Method method,
                                 variance_options options = {}) {
  const tensor_view<detail::tensor_element<Out>>& result = out;
  detail::check_variance_options(options);
  const std::uint32_t chosen = detail::check_reduction("variance", x, axes, result);
  auto q = detail::device::queue_for_reduction("variance", ctx, x, result);
  detail::device::reduce_lines(q, x, chosen, result, [&](const auto& lines, const auto& results) {
    detail::device::find_variances(q, method, lines, options.correction, results);
  });
}

template <detail::writable_tensor Out>
SAMEBITS_PER_BUILD void variance(const context& ctx, const detail::tensor_in<detail::tensor_element<Out>>& x,
                                 const detail::index_list& axes, Out&& out, variance_options options = {}) {
  gpu::variance(ctx, x, axes, out, pairwise, options);
}

template <detail::writable_tensor Out, detail::sum_method Method = pairwise_t>
SAMEBITS_PER_BUILD void norm2(const context& ctx, const detail::tensor_in<detail::tensor_element<Out>>& x,
                              const detail::index_list& axes, Out&& out, Method method = pairwise) {
  const tensor_view<detail::tensor_element<Out>>& result = out;
  const std::uint32_t chosen = detail::check_reduction("norm2", x, axes, result);
  auto q = detail::device::queue_for_reduction("norm2", ctx, x, result);
  detail::device::reduce_lines(q, x, chosen, result, [&](const auto& lines, const auto& results) {
    detail::device::find_norms(q, method, lines, results);
  });
}

SAMEBITS_REFUSE_MIXED_TYPES(sum)
SAMEBITS_REFUSE_MIXED_TYPES(dot)
SAMEBITS_REFUSE_MIXED_TYPES(row_sums)
SAMEBITS_REFUSE_MIXED_TYPES(col_sums)
SAMEBITS_REFUSE_MIXED_TYPES(mean)
SAMEBITS_REFUSE_MIXED_TYPES(variance)
SAMEBITS_REFUSE_MIXED_TYPES(norm2)

}  // namespace samebits::gpu
