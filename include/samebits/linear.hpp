// Linear layers: Y = X * W^T + bias. A row of Y has the same bits alone and anywhere in any batch.
//
// X is batch x inputs, W is outputs x inputs as in PyTorch, and Y is batch x outputs. The bias has one value an
// output, or is empty. The method is `blocked` or `exact`.
//
// The arrays are all of double, or each of float, bfloat16 or float16. Those give the result of float, narrowed once if
// Y is 16-bit.
#pragma once

#include "samebits/context.hpp"
#include "samebits/detail/base/choices.hpp"
#include "samebits/detail/base/mixed_types.hpp"
#include "samebits/detail/mixed_products/driver/mixed_product.hpp"
#include "samebits/detail/mixed_products/driver/packed_16_bits.hpp"
#include "samebits/detail/products/arguments.hpp"

namespace samebits {
namespace detail::inline SAMEBITS_BUILD {

/// The elements that the packed form takes.
template <class W, class Bias>
index_t checked_packed_size(const matrix_view<const W>& weight, const vector_view<const Bias>& bias) {
  check_linear_weights("linear", weight, bias);
  return packed_linear<computed_as<W>, W>{nullptr, weight.cols(), weight.rows()}.size();
}

}  // namespace detail::inline SAMEBITS_BUILD

/// Holds a packed copy of its weights. Immutable, so threads may share it, and copies share the weights. `T` is the
/// type of the weights, which the copy keeps.
template <detail::number_format T>
class linear {
  using computed = detail::computed_as<T>;

 public:
  SAMEBITS_PER_BUILD explicit linear(matrix_view<const T> weight, vector_view<const T> bias = {})
    requires detail::real<T>
      : packed_(detail::checked_packed_size(weight, bias)), inputs_(weight.cols()), outputs_(weight.rows()) {
    packed().pack(detail::kernels_for<detail::product_kernels<T>>(detail::best_isa()), weight, bias);
  }

  SAMEBITS_PER_BUILD explicit linear(matrix_view<const T> weight, detail::vector_in<detail::driven_as<T>> bias = {})
    requires detail::sixteen_bit<T>
      : packed_(detail::checked_packed_size(weight, bias)), inputs_(weight.cols()), outputs_(weight.rows()) {
    detail::pack_16_bits(context(), packed(), weight, bias);
  }

  SAMEBITS_INLINE index_t input_size() const { return inputs_; }
  SAMEBITS_INLINE index_t output_size() const { return outputs_; }

  /// Copies one row of W, so that a model whose embeddings are tied to its last layer needs no second copy of them.
  SAMEBITS_PER_BUILD void copy_row(detail::any_index output, vector_view<computed> row) const {
    detail::check_copy_row(inputs_, outputs_, output, row);
    packed().copy_row(output, row);
  }

  template <detail::product_method Method = blocked_t>
  SAMEBITS_PER_BUILD void operator()(const context& ctx, matrix_view<const computed> x, matrix_view<computed> y,
                                     Method method = blocked) const {
    detail::check_linear_data("linear", inputs_, outputs_, x, y);
    if (!y.empty()) detail::multiply_packed(ctx, packed(), x, y, method);
  }

  template <detail::product_method Method = blocked_t>
  SAMEBITS_PER_BUILD void operator()(matrix_view<const computed> x, matrix_view<computed> y,
                                     Method method = blocked) const {
    (*this)(context(), x, y, method);
  }

  /// Where X or Y is 16-bit.
  template <class X, class Y, detail::product_method Method = blocked_t, detail::mixed Any = any_float>
    requires detail::mixes_rows<T, X, Y>
  SAMEBITS_PER_BUILD void operator()(const context& ctx, matrix_view<X> x, matrix_view<Y> y,
                                     Method method = blocked) const {
    detail::check_linear_data<Any>("linear", inputs_, outputs_, x, y);
    if (!y.empty()) detail::multiply_packed_mixed<Any>(ctx, packed(), x, y, method);
  }

  template <class X, class Y, detail::product_method Method = blocked_t>
    requires detail::mixes_rows<T, X, Y>
  SAMEBITS_PER_BUILD void operator()(matrix_view<X> x, matrix_view<Y> y, Method method = blocked) const {
    (*this)(context(), x, y, method);
  }

  SAMEBITS_REFUSE_MIXED_WITH(operator(), vector_view<T>, const)

 private:
  SAMEBITS_INLINE detail::packed_linear<computed, T> packed() const { return {packed_.data(), inputs_, outputs_}; }

  detail::shared_buffer<computed> packed_;
  index_t inputs_;
  index_t outputs_;
};

/// The bits of `linear`, straight from views: for weights that change.
template <detail::real T, detail::product_method Method = blocked_t>
SAMEBITS_PER_BUILD void linear_forward(const context& ctx, detail::matrix_in<T> x, detail::matrix_in<T> weight,
                                       detail::vector_in<T> bias, matrix_view<T> y, Method method = blocked) {
  detail::check_linear_forward<T>(x, weight, bias, y);
  detail::multiply_unpacked<T>(ctx, detail::affine_product(x, bias, y), detail::grid_of(weight).flipped(), method);
}

template <detail::real T, detail::product_method Method = blocked_t>
SAMEBITS_PER_BUILD void linear_forward(detail::matrix_in<T> x, detail::matrix_in<T> weight, detail::vector_in<T> bias,
                                       matrix_view<T> y, Method method = blocked) {
  samebits::linear_forward<T>(context(), x, weight, bias, y, method);
}

/// Where some array is 16-bit.
template <detail::mixed Any = any_float, detail::product_method Method = blocked_t>
SAMEBITS_PER_BUILD void linear_forward(const context& ctx, detail::matrix_in<Any> x, detail::matrix_in<Any> weight,
                                       detail::vector_in<Any> bias, detail::matrix_out<Any> y,
                                       Method method = blocked) {
  detail::check_linear_forward<Any>(x, weight, bias, y);
  detail::mixed_linear_forward<Any>(ctx, x, weight, bias, y, method);
}

template <detail::mixed Any = any_float, detail::product_method Method = blocked_t>
SAMEBITS_PER_BUILD void linear_forward(detail::matrix_in<Any> x, detail::matrix_in<Any> weight,
                                       detail::vector_in<Any> bias, detail::matrix_out<Any> y,
                                       Method method = blocked) {
  samebits::linear_forward<Any>(context(), x, weight, bias, y, method);
}

SAMEBITS_REFUSE_MIXED_TYPES(linear_forward)

}  // namespace samebits
