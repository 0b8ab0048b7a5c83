// The matrix products of gemm.hpp and linear.hpp.
#pragma once

#include "samebits/detail/base/mixed_types.hpp"
#include "samebits/detail/mixed_products/cuda/mixed_product.cuh"
#include "samebits/detail/products/arguments.hpp"
#include "samebits/detail/products/cuda/weight_copies.cuh"
#include "samebits/gpu/context.cuh"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

template <class In, class Out>
queue queue_for_gemm(const gpu::context& ctx, const In& a, const In& b, const Out& c) {
  queue q = gpu_access::queue("gemm", ctx);
  q.require_on_device("A", a);
  q.require_on_device("B", b);
  q.require_on_device("C", c);
  return q;
}

template <class E>
queue queue_for_linear(const gpu::context& ctx, const matrix_view<const E>& x, const matrix_view<const E>& weight,
                       const vector_view<const E>& bias, const matrix_view<E>& y) {
  check_linear_forward<E>(x, weight, bias, y);
  queue q = gpu_access::queue("linear_forward", ctx);
  q.require_on_device("X", x);
  q.require_on_device("W", weight);
  q.require_on_device("bias", bias);
  q.require_on_device("Y", y);
  return q;
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device

namespace samebits::gpu {

template <detail::real T, detail::product_method Method>
SAMEBITS_PER_BUILD void gemm(const context& ctx, detail::matrix_in<T> a, detail::matrix_in<T> b, matrix_view<T> c,
                             Method method, std::type_identity_t<gemm_options<T>> options = {}) {
  detail::check_gemm<T>(a, b, c);
  auto q = detail::device::queue_for_gemm(ctx, a, b, c);
  detail::device::multiply(q, detail::device::gemm_product<T>(a, b, c, options.alpha, options.beta), method);
}

template <detail::real T>
SAMEBITS_PER_BUILD void gemm(const context& ctx, detail::matrix_in<T> a, detail::matrix_in<T> b, matrix_view<T> c,
                             std::type_identity_t<gemm_options<T>> options = {}) {
  gpu::gemm<T>(ctx, a, b, c, blocked, options);
}

/// A batch. The other axes of A and B broadcast to those of C.
template <detail::real T, detail::product_method Method>
SAMEBITS_PER_BUILD void gemm(const context& ctx, const detail::tensor_in<T>& a, const detail::tensor_in<T>& b,
                             const tensor_view<T>& c, Method method,
                             std::type_identity_t<gemm_options<T>> options = {}) {
  detail::check_batched_gemm<T>(a, b, c);
  auto q = detail::device::queue_for_gemm(ctx, a, b, c);
  detail::device::multiply_batch(q, a, b, c, options.alpha, options.beta, method);
}

template <detail::real T>
SAMEBITS_PER_BUILD void gemm(const context& ctx, const detail::tensor_in<T>& a, const detail::tensor_in<T>& b,
                             const tensor_view<T>& c, std::type_identity_t<gemm_options<T>> options = {}) {
  gpu::gemm<T>(ctx, a, b, c, blocked, options);
}

/// Matrices or batches where some array is of bfloat16 or float16.
template <detail::mixed Any = any_float, detail::product_method Method>
SAMEBITS_PER_BUILD void gemm(const context& ctx, const detail::tensor_in<Any>& a, const detail::tensor_in<Any>& b,
                             const detail::tensor_out<Any>& c, Method method, gemm_options<float> options = {}) {
  detail::check_batched_gemm<Any>(a, b, c);
  auto q = detail::device::queue_for_gemm(ctx, a, b, c);
  detail::device::multiply_mixed_batch(q, a, b, c, options, method);
}

template <detail::mixed Any = any_float>
SAMEBITS_PER_BUILD void gemm(const context& ctx, const detail::tensor_in<Any>& a, const detail::tensor_in<Any>& b,
                             const detail::tensor_out<Any>& c, gemm_options<float> options = {}) {
  gpu::gemm<Any>(ctx, a, b, c, blocked, options);
}

template <detail::real T, detail::product_method Method = blocked_t>
SAMEBITS_PER_BUILD void linear_forward(const context& ctx, detail::matrix_in<T> x, detail::matrix_in<T> weight,
                                       detail::vector_in<T> bias, matrix_view<T> y, Method method = blocked) {
  auto q = detail::device::queue_for_linear<T>(ctx, x, weight, bias, y);
  detail::device::multiply(q, detail::device::linear_product<T>(x, weight, bias, y), method);
}

/// Where some array is 16-bit.
template <detail::mixed Any = any_float, detail::product_method Method = blocked_t>
SAMEBITS_PER_BUILD void linear_forward(const context& ctx, detail::matrix_in<Any> x, detail::matrix_in<Any> weight,
                                       detail::vector_in<Any> bias, detail::matrix_out<Any> y,
                                       Method method = blocked) {
  auto q = detail::device::queue_for_linear<Any>(ctx, x, weight, bias, y);
  detail::device::multiply_mixed<Any>(q, x, weight, bias, y, {}, method);
}

/// Holds a copy of its weights, which the constructor waits for. Any context of that device may then call it. `T` is
/// the type of the weights, which the copy keeps.
template <detail::number_format T>
class linear {
  using computed = detail::computed_as<T>;

 public:
  SAMEBITS_PER_BUILD linear(const context& ctx, matrix_view<const T> weight,
                            vector_view<const detail::driven_as<T>> bias = {}) {
    detail::check_linear_weights("linear", weight, bias);
    const auto q = detail::gpu_access::queue("linear", ctx);
    q.require_on_device("W", weight);
    q.require_on_device("bias", bias);
    memory_ = detail::device::copy_weights(q, [&](detail::device::weight_copier& copy) {
      weight_ = copy(weight);
      bias_ = copy.as<computed>(bias);
    });
  }
  // There is no move, so no layer is ever left without its memory.
  linear(const linear&) = default;
  linear& operator=(const linear&) = default;

  SAMEBITS_INLINE index_t input_size() const { return weight_.cols(); }
  SAMEBITS_INLINE index_t output_size() const { return weight_.rows(); }

  /// Copies one row of W to the device's `row`.
  SAMEBITS_PER_BUILD void copy_row(const context& ctx, detail::any_index output, vector_view<computed> row) const {
    detail::check_copy_row(input_size(), output_size(), output, row);
    const auto q = detail::gpu_access::queue("linear::copy_row", ctx);
    q.require_on_device("the layer's W", weight_);
    q.require_on_device("row", row);
    detail::device::copy_elements<detail::driven_as<T>>(q, weight_.row(output), row);
  }

  template <detail::product_method Method = blocked_t>
  SAMEBITS_PER_BUILD void operator()(const context& ctx, matrix_view<const computed> x, matrix_view<computed> y,
                                     Method method = blocked) const {
    run<detail::driven_as<T>>(ctx, x, y, method);
  }

  /// Where X or Y is 16-bit.
  template <class X, class Y, detail::product_method Method = blocked_t>
    requires detail::mixes_rows<T, X, Y>
  SAMEBITS_PER_BUILD void operator()(const context& ctx, matrix_view<X> x, matrix_view<Y> y,
                                     Method method = blocked) const {
    run<any_float>(ctx, x, y, method);
  }

  SAMEBITS_REFUSE_MIXED_WITH(operator(), vector_view<T>, const)

 private:
  template <class E, class Method>
  SAMEBITS_PER_BUILD void run(const context& ctx, const matrix_view<const E>& x, const matrix_view<E>& y,
                              Method method) const {
    detail::check_linear_data("linear", input_size(), output_size(), x, y);
    auto q = detail::gpu_access::queue("linear", ctx);
    q.require_on_device("X", x);
    q.require_on_device("the layer's W", weight_);
    q.require_on_device("Y", y);
    if constexpr (detail::real<E>) {
      detail::device::multiply(q, detail::device::linear_product<T>(x, weight_, bias_, y), method);
    } else {
      detail::device::multiply_mixed<E>(q, x, weight_, bias_, y, {}, method);
    }
  }

  std::shared_ptr<void> memory_;
  matrix_view<const T> weight_;
  vector_view<const computed> bias_;
};

SAMEBITS_REFUSE_MIXED_TYPES(gemm)
SAMEBITS_REFUSE_MIXED_TYPES(linear_forward)

}  // namespace samebits::gpu
