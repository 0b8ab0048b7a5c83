// Matrix products. Element (i, j) of the result depends on row i of A, column j of B and its own starting
// value, and on nothing else: not on the other sizes, the strides, the ISA or the threads.
#pragma once

#include "samebits/context.hpp"
#include "samebits/detail/base/choices.hpp"
#include "samebits/detail/base/mixed_types.hpp"
#include "samebits/detail/mixed_products/driver/mixed_product.hpp"
#include "samebits/detail/products/arguments.hpp"
#include "samebits/detail/products/driver/near_products.hpp"

namespace samebits {

/// C = alpha * A * B + beta * C, under `blocked` (the default) or `exact`.
/// A is M x K, B is K x N and C is M x N, with any strides.
template <detail::real T, detail::product_method Method>
SAMEBITS_PER_BUILD void gemm(const context& ctx, detail::matrix_in<T> a, detail::matrix_in<T> b, matrix_view<T> c,
                             Method method, std::type_identity_t<gemm_options<T>> options = {}) {
  if constexpr (std::same_as<Method, blocked_t>) {
    if (detail::is_plain(options) && detail::suits_near<T>(ctx, a, b, c) && detail::try_near<T>(ctx.target(), a, b, c))
      return;
  }
  detail::check_gemm<T>(a, b, c);
  detail::multiply_unpacked<T>(ctx, detail::gemm_product<T>(a, c, options.alpha, options.beta), detail::grid_of(b),
                               method);
}

template <detail::real T>
SAMEBITS_PER_BUILD void gemm(const context& ctx, detail::matrix_in<T> a, detail::matrix_in<T> b, matrix_view<T> c,
                             std::type_identity_t<gemm_options<T>> options = {}) {
  samebits::gemm<T>(ctx, a, b, c, blocked, options);
}

template <detail::real T, detail::product_method Method>
SAMEBITS_PER_BUILD void gemm(detail::matrix_in<T> a, detail::matrix_in<T> b, matrix_view<T> c, Method method,
                             std::type_identity_t<gemm_options<T>> options = {}) {
  samebits::gemm<T>(context(), a, b, c, method, options);
}

template <detail::real T>
SAMEBITS_PER_BUILD void gemm(detail::matrix_in<T> a, detail::matrix_in<T> b, matrix_view<T> c,
                             std::type_identity_t<gemm_options<T>> options = {}) {
  samebits::gemm<T>(context(), a, b, c, blocked, options);
}

/// A batch: the same for each matrix of the last two axes. The other axes of A and B broadcast to those of C.
template <detail::real T, detail::product_method Method>
SAMEBITS_PER_BUILD void gemm(const context& ctx, const detail::tensor_in<T>& a, const detail::tensor_in<T>& b,
                             const tensor_view<T>& c, Method method,
                             std::type_identity_t<gemm_options<T>> options = {}) {
  detail::check_batched_gemm<T>(a, b, c);
  detail::multiply_batch<T>(ctx, a, b, c, options.alpha, options.beta, method);
}

template <detail::real T, detail::product_method Method>
SAMEBITS_PER_BUILD void gemm(const detail::tensor_in<T>& a, const detail::tensor_in<T>& b, const tensor_view<T>& c,
                             Method method, std::type_identity_t<gemm_options<T>> options = {}) {
  samebits::gemm(context(), a, b, c, method, options);
}

template <detail::real T>
SAMEBITS_PER_BUILD void gemm(const context& ctx, const detail::tensor_in<T>& a, const detail::tensor_in<T>& b,
                             const tensor_view<T>& c, std::type_identity_t<gemm_options<T>> options = {}) {
  samebits::gemm<T>(ctx, a, b, c, blocked, options);
}

template <detail::real T>
SAMEBITS_PER_BUILD void gemm(const detail::tensor_in<T>& a, const detail::tensor_in<T>& b, const tensor_view<T>& c,
                             std::type_identity_t<gemm_options<T>> options = {}) {
  samebits::gemm(context(), a, b, c, options);
}

/// Matrices or batches where some array is of bfloat16 or float16. Each may then be of either type or of float. The
/// result is that of float, narrowed once if C is 16-bit.
template <detail::mixed Any = any_float, detail::product_method Method>
SAMEBITS_PER_BUILD void gemm(const context& ctx, const detail::tensor_in<Any>& a, const detail::tensor_in<Any>& b,
                             const detail::tensor_out<Any>& c, Method method, gemm_options<float> options = {}) {
  detail::check_batched_gemm<Any>(a, b, c);
  detail::multiply_mixed_batch<Any>(ctx, a, b, c, options.alpha, options.beta, method);
}

template <detail::mixed Any = any_float, detail::product_method Method>
SAMEBITS_PER_BUILD void gemm(const detail::tensor_in<Any>& a, const detail::tensor_in<Any>& b,
                             const detail::tensor_out<Any>& c, Method method, gemm_options<float> options = {}) {
  samebits::gemm<Any>(context(), a, b, c, method, options);
}

template <detail::mixed Any = any_float>
SAMEBITS_PER_BUILD void gemm(const context& ctx, const detail::tensor_in<Any>& a, const detail::tensor_in<Any>& b,
                             const detail::tensor_out<Any>& c, gemm_options<float> options = {}) {
  samebits::gemm<Any>(ctx, a, b, c, blocked, options);
}

template <detail::mixed Any = any_float>
SAMEBITS_PER_BUILD void gemm(const detail::tensor_in<Any>& a, const detail::tensor_in<Any>& b,
                             const detail::tensor_out<Any>& c, gemm_options<float> options = {}) {
  samebits::gemm<Any>(context(), a, b, c, options);
}

SAMEBITS_REFUSE_MIXED_TYPES(gemm)

}  // namespace samebits
