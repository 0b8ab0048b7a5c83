// The sums and statistics of sum.hpp and statistics.hpp. A single result goes to `result`, in device memory.
#pragma once

#include "samebits/detail/base/mixed_types.hpp"
#include "samebits/detail/products/cuda/blocked_product.cuh"
#include "samebits/detail/sums/arguments.hpp"
#include "samebits/detail/sums/cuda/line_statistics.cuh"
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

/// The lines of `x` along `axis`, as rows, once `x` and `out` have passed their checks.
template <class T>
matrix_view<const T> checked_lines(const queue& q, const char* name, const matrix_view<const T>& x, index_t axis,
                                   const vector_view<T>& out) {
  if (axis < -2 || axis > 1) refuse(q.call(), "axis is %" PRId64 ", but %s has two axes", axis, name);
  const matrix_view<const T> lines = axis % 2 == 0 ? transposed(x) : x;
  const argument in(q.call(), name, x);
  const argument results(q.call(), "out", out);
  results.require_size(lines.rows(), "one for each line");
  results.require_apart(in);
  q.require_on_device(in);
  q.require_on_device(results);
  return lines;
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

// Along one axis of a matrix, for all its lines at once.

template <detail::real T, detail::sum_method Method = pairwise_t>
SAMEBITS_PER_BUILD void mean(const context& ctx, detail::matrix_in<T> x, detail::any_index axis, vector_view<T> out,
                             Method method = pairwise) {
  auto q = detail::gpu_access::queue("mean", ctx);
  detail::device::find_means(q, method, detail::device::checked_lines(q, "x", x, axis, out), out);
}

template <detail::real T, detail::sum_method Method = pairwise_t>
SAMEBITS_PER_BUILD void variance(const context& ctx, detail::matrix_in<T> x, detail::any_index axis, vector_view<T> out,
                                 Method method = pairwise, variance_options options = {}) {
  detail::check_variance_options(options);
  auto q = detail::gpu_access::queue("variance", ctx);
  detail::device::find_variances(q, method, detail::device::checked_lines(q, "x", x, axis, out), options.correction,
                                 out);
}

template <detail::real T, detail::sum_method Method = pairwise_t>
SAMEBITS_PER_BUILD void norm2(const context& ctx, detail::matrix_in<T> x, detail::any_index axis, vector_view<T> out,
                              Method method = pairwise) {
  auto q = detail::gpu_access::queue("norm2", ctx);
  detail::device::find_norms(q, method, detail::device::checked_lines(q, "x", x, axis, out), out);
}

SAMEBITS_REFUSE_MIXED_TYPES(sum)
SAMEBITS_REFUSE_MIXED_TYPES(dot)
SAMEBITS_REFUSE_MIXED_TYPES(row_sums)
SAMEBITS_REFUSE_MIXED_TYPES(col_sums)
SAMEBITS_REFUSE_MIXED_TYPES(mean)
SAMEBITS_REFUSE_MIXED_TYPES(variance)
SAMEBITS_REFUSE_MIXED_TYPES(norm2)

}  // namespace samebits::gpu
