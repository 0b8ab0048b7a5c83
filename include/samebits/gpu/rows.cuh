// The row operations of rows.hpp, in their forms with an output.
#pragma once

#include "samebits/detail/base/mixed_types.hpp"
#include "samebits/detail/rows/cuda/rows_along.cuh"
#include "samebits/gpu/context.cuh"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

template <class Operation, class T, class Input, class Output>
void map_rows(const char* call, const gpu::context& ctx, const Input& x, const Output& y,
              const norm_parameters<T>& norm) {
  check_row_map(call, x, y, norm);
  const queue q = gpu_access::queue(call, ctx);
  q.require_on_device("x", x);
  q.require_on_device("y", y);
  q.require_on_device("weight", norm.weight);
  q.require_on_device("bias", norm.bias);
  run_rows<Operation, T>(q, as_sequence(x), as_sequence(y), norm);
}

template <class Operation, class T, class Result>
void reduce_rows(const char* call, const gpu::context& ctx, const matrix_view<const T>& x,
                 const vector_view<Result>& y) {
  const queue q = gpu_access::queue(call, ctx);
  q.require_on_device("x", x);
  q.require_on_device("y", y);
  run_rows<Operation, T>(q, as_sequence(x), strided(y.data(), 1, y.size(), 1, 0, y.step(), 1));
}

template <class Operation, class E>
void map_along(const char* call, const gpu::context& ctx, const tensor_view<const E>& x, const index_list& axes,
               const tensor_view<E>& y, const norm_parameters<E>& norm = {}) {
  const std::uint32_t chosen = check_line_map(call, x, axes, y, norm);
  queue q = gpu_access::queue(call, ctx);
  q.require_on_device("x", x);
  q.require_on_device("y", y);
  q.require_on_device("weight", norm.weight);
  q.require_on_device("bias", norm.bias);
  run_rows_along<Operation>(q, x, chosen, y, norm);
}

template <class Operation, class E, class Result>
void reduce_along(const char* call, const gpu::context& ctx, const tensor_view<const E>& x, std::uint32_t axes,
                  const tensor_view<Result>& out) {
  queue q = gpu_access::queue(call, ctx);
  q.require_on_device("x", x);
  q.require_on_device("out", out);
  run_rows_along<Operation>(q, x, axes, out);
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device

namespace samebits::gpu {

template <class Y, detail::maps_to<Y> X>
SAMEBITS_PER_BUILD void softmax(const context& ctx, X&& x, Y&& y) {
  detail::device::map_rows<detail::device::softmax_rows, detail::value_of<Y>>("softmax", ctx, detail::view_of(x),
                                                                              detail::view_of(y), {});
}

template <class Y, detail::maps_to<Y> X>
SAMEBITS_PER_BUILD void log_softmax(const context& ctx, X&& x, Y&& y) {
  detail::device::map_rows<detail::device::log_softmax_rows, detail::value_of<Y>>(
      "log_softmax", ctx, detail::view_of(x), detail::view_of(y), {});
}

template <class Y, detail::maps_to<Y> X>
SAMEBITS_PER_BUILD void layer_norm(const context& ctx, X&& x, Y&& y,
                                   layer_norm_options<detail::value_of<Y>> options = {}) {
  detail::device::map_rows<detail::device::layer_norm_rows, detail::value_of<Y>>(
      "layer_norm", ctx, detail::view_of(x), detail::view_of(y), {options.weight, options.bias, options.epsilon});
}

template <class Y, detail::maps_to<Y> X>
SAMEBITS_PER_BUILD void rms_norm(const context& ctx, X&& x, Y&& y, rms_norm_options<detail::value_of<Y>> options = {}) {
  detail::device::map_rows<detail::device::rms_norm_rows, detail::value_of<Y>>(
      "rms_norm", ctx, detail::view_of(x), detail::view_of(y), {options.weight, {}, options.epsilon});
}

template <detail::writable_vector Y>
SAMEBITS_PER_BUILD void logsumexp(const context& ctx, detail::matrix_in<detail::value_of<Y>> x, Y&& y) {
  detail::check_one_for_each_row("logsumexp", x, detail::view_of(y));
  detail::device::reduce_rows<detail::device::logsumexp_rows>("logsumexp", ctx, x, detail::view_of(y));
}

template <class T, detail::index_vector Y>
  requires detail::readable<matrix_view<T>>
SAMEBITS_PER_BUILD void argmax(const context& ctx, matrix_view<T> x, Y&& y) {
  detail::check_argmax(x, detail::view_of(y));
  detail::device::reduce_rows<detail::device::argmax_rows, std::remove_const_t<T>>("argmax", ctx, x,
                                                                                   detail::view_of(y));
}

// Along some axes of a tensor view, or of any other view.

template <detail::writable_tensor Out>
SAMEBITS_PER_BUILD void softmax(const context& ctx, const detail::tensor_in<detail::tensor_element<Out>>& x,
                                const detail::index_list& axes, Out&& y) {
  detail::device::map_along<detail::device::softmax_rows, detail::tensor_element<Out>>("softmax", ctx, x, axes, y);
}

template <detail::writable_tensor Out>
SAMEBITS_PER_BUILD void log_softmax(const context& ctx, const detail::tensor_in<detail::tensor_element<Out>>& x,
                                    const detail::index_list& axes, Out&& y) {
  detail::device::map_along<detail::device::log_softmax_rows, detail::tensor_element<Out>>("log_softmax", ctx, x, axes,
                                                                                           y);
}

template <detail::writable_tensor Out>
SAMEBITS_PER_BUILD void layer_norm(const context& ctx, const detail::tensor_in<detail::tensor_element<Out>>& x,
                                   const detail::index_list& axes, Out&& y,
                                   layer_norm_options<detail::tensor_element<Out>> options = {}) {
  detail::device::map_along<detail::device::layer_norm_rows, detail::tensor_element<Out>>(
      "layer_norm", ctx, x, axes, y, {options.weight, options.bias, options.epsilon});
}

template <detail::writable_tensor Out>
SAMEBITS_PER_BUILD void rms_norm(const context& ctx, const detail::tensor_in<detail::tensor_element<Out>>& x,
                                 const detail::index_list& axes, Out&& y,
                                 rms_norm_options<detail::tensor_element<Out>> options = {}) {
  detail::device::map_along<detail::device::rms_norm_rows, detail::tensor_element<Out>>(
      "rms_norm", ctx, x, axes, y, {options.weight, {}, options.epsilon});
}

template <detail::writable_tensor Out>
SAMEBITS_PER_BUILD void logsumexp(const context& ctx, const detail::tensor_in<detail::tensor_element<Out>>& x,
                                  const detail::index_list& axes, Out&& out) {
  const tensor_view<detail::tensor_element<Out>>& result = out;
  detail::device::reduce_along<detail::device::logsumexp_rows>(
      "logsumexp", ctx, x, detail::check_reduction("logsumexp", x, axes, result), result);
}

template <detail::stored_readable_tensor X, detail::index_tensor Out>
SAMEBITS_PER_BUILD void argmax(const context& ctx, X&& x, const detail::index_list& axes, Out&& out) {
  const detail::tensor_in<detail::driven_as<std::remove_const_t<detail::tensor_element<X>>>>& values = x;
  const tensor_view<detail::tensor_element<Out>>& result = out;
  detail::device::reduce_along<detail::device::argmax_rows>("argmax", ctx, values,
                                                            detail::check_argmax_along(values, axes, result), result);
}

// Where some array is of bfloat16 or float16.

template <detail::mixed Any = any_float>
SAMEBITS_PER_BUILD void softmax(const context& ctx, const detail::tensor_in<Any>& x, const detail::index_list& axes,
                                const detail::tensor_out<Any>& y) {
  detail::device::map_along<detail::device::softmax_rows, Any>("softmax", ctx, x, axes, y);
}

template <detail::mixed Any = any_float>
SAMEBITS_PER_BUILD void softmax(const context& ctx, const detail::tensor_in<Any>& x, const detail::tensor_out<Any>& y) {
  gpu::softmax<Any>(ctx, x, -1, y);
}

template <detail::mixed Any = any_float>
SAMEBITS_PER_BUILD void log_softmax(const context& ctx, const detail::tensor_in<Any>& x, const detail::index_list& axes,
                                    const detail::tensor_out<Any>& y) {
  detail::device::map_along<detail::device::log_softmax_rows, Any>("log_softmax", ctx, x, axes, y);
}

template <detail::mixed Any = any_float>
SAMEBITS_PER_BUILD void log_softmax(const context& ctx, const detail::tensor_in<Any>& x,
                                    const detail::tensor_out<Any>& y) {
  gpu::log_softmax<Any>(ctx, x, -1, y);
}

template <detail::mixed Any = any_float>
SAMEBITS_PER_BUILD void layer_norm(const context& ctx, const detail::tensor_in<Any>& x, const detail::index_list& axes,
                                   const detail::tensor_out<Any>& y,
                                   std::type_identity_t<layer_norm_options<Any>> options = {}) {
  detail::device::map_along<detail::device::layer_norm_rows, Any>("layer_norm", ctx, x, axes, y,
                                                                  {options.weight, options.bias, options.epsilon});
}

template <detail::mixed Any = any_float>
SAMEBITS_PER_BUILD void layer_norm(const context& ctx, const detail::tensor_in<Any>& x,
                                   const detail::tensor_out<Any>& y,
                                   std::type_identity_t<layer_norm_options<Any>> options = {}) {
  gpu::layer_norm<Any>(ctx, x, -1, y, options);
}

template <detail::mixed Any = any_float>
SAMEBITS_PER_BUILD void rms_norm(const context& ctx, const detail::tensor_in<Any>& x, const detail::index_list& axes,
                                 const detail::tensor_out<Any>& y,
                                 std::type_identity_t<rms_norm_options<Any>> options = {}) {
  detail::device::map_along<detail::device::rms_norm_rows, Any>("rms_norm", ctx, x, axes, y,
                                                                {options.weight, {}, options.epsilon});
}

template <detail::mixed Any = any_float>
SAMEBITS_PER_BUILD void rms_norm(const context& ctx, const detail::tensor_in<Any>& x, const detail::tensor_out<Any>& y,
                                 std::type_identity_t<rms_norm_options<Any>> options = {}) {
  gpu::rms_norm<Any>(ctx, x, -1, y, options);
}

template <detail::mixed Any = any_float>
SAMEBITS_PER_BUILD void logsumexp(const context& ctx, const detail::tensor_in<Any>& x, const detail::index_list& axes,
                                  const detail::tensor_out<Any>& out) {
  detail::device::reduce_along<detail::device::logsumexp_rows>("logsumexp", ctx, x,
                                                               detail::check_reduction("logsumexp", x, axes, out), out);
}

template <detail::mixed Any = any_float>
SAMEBITS_PER_BUILD void logsumexp(const context& ctx, detail::matrix_in<Any> x, detail::vector_out<Any> y) {
  detail::check_one_for_each_row("logsumexp", x, y);
  gpu::logsumexp<Any>(ctx, x, 1, y);
}

template <class T, detail::index_vector Y>
  requires detail::needs_widening<std::remove_const_t<T>>
SAMEBITS_PER_BUILD void argmax(const context& ctx, matrix_view<T> x, Y&& y) {
  detail::check_argmax(x, detail::view_of(y));
  gpu::argmax(ctx, x, 1, y);
}

SAMEBITS_REFUSE_MIXED_TYPES(softmax)
SAMEBITS_REFUSE_MIXED_TYPES(log_softmax)
SAMEBITS_REFUSE_MIXED_TYPES(layer_norm)
SAMEBITS_REFUSE_MIXED_TYPES(rms_norm)
SAMEBITS_REFUSE_MIXED_TYPES(logsumexp)

}  // namespace samebits::gpu
