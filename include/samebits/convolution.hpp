// Convolutions in 1, 2 and 3 dimensions, plain and transposed. An output has the same bits wherever its patch lies:
// alone, in any batch, or in a tile of the image.
//
// The axes are in PyTorch's order, with any strides. X and Y are samples x channels x positions..., and are fastest
// with adjacent channels. The weight is outputs x (inputs / groups) x taps..., or if it is transposed, inputs x
// (outputs / groups) x taps.... The bias has one value for each output channel, or is empty. The method is `blocked` or
// `exact`.
//
// The arrays are all of float or all of double, but the weight of a float layer may be of bfloat16 or float16.
#pragma once

#include "samebits/context.hpp"
#include "samebits/detail/base/mixed_types.hpp"
#include "samebits/detail/convolution/driver/convolve.hpp"

namespace samebits {

/// What follows a packed convolution: the norm, then the residual of a call that has one, then the activation. The bits
/// are those of `batch_norm`, `add` and the function.
template <class T>
struct convolution_ending {
  batch_norm_parameters<T> norm = {};
  detail::any_activation<T> activation = {};
};

/// Holds a packed copy of its weights. Immutable, so threads may share it, and copies share the weights. `W` is the
/// type of the weights, which the copy keeps.
template <detail::number_format W>
class convolution {
  using T = detail::computed_as<W>;

 public:
  SAMEBITS_PER_BUILD explicit convolution(const tensor_view<const W>& weight, vector_view<const T> bias = {},
                                          const convolution_options& options = {},
                                          const convolution_ending<T>& ending = {})
      : form_(detail::checked_form("convolution", weight, bias, options)),
        bias_size_(bias.size()),
        norm_channels_(detail::checked_norm_channels("convolution", form_, ending.norm)),
        weights_(detail::convolution_weights<W>::packed_size(form_)),
        vectors_(bias_size_ + 4 * norm_channels_),
        activation_(ending.activation) {
    detail::convolution_weights<W>(form_, weight).pack(weights_.data());
    weights_are_finite_ = detail::all_finite(weights_.data(), detail::convolution_weights<W>::packed_size(form_));
    for (index_t i = 0; i < bias_size_; ++i) vectors_.data()[i] = bias[i];
    detail::pack_scales(form_, ending.norm, norm_channels_, vectors_.data() + bias_size_);
  }

  /// The size of Y along an axis, from that of X. A transposed layer also takes a few more positions.
  SAMEBITS_PER_BUILD index_t output_size(detail::any_index axis, detail::any_index input_size) const {
    const char* const call = "convolution::output_size";
    return detail::checked_output_size(call, form_, detail::checked_axis(call, axis, form_.dimensions + 2), input_size);
  }

  template <detail::product_method Method = blocked_t>
  SAMEBITS_PER_BUILD void operator()(const context& ctx, const tensor_view<const T>& x, const tensor_view<T>& y,
                                     Method /*method*/ = blocked) const {
    run<Method>(ctx, x, nullptr, y);
  }

  /// The residual has the shape of Y, and may be Y.
  template <detail::product_method Method = blocked_t>
  SAMEBITS_PER_BUILD void operator()(const context& ctx, const tensor_view<const T>& x,
                                     const tensor_view<const T>& residual, const tensor_view<T>& y,
                                     Method /*method*/ = blocked) const {
    run<Method>(ctx, x, &residual, y);
  }

  template <detail::product_method Method = blocked_t>
  SAMEBITS_PER_BUILD void operator()(const tensor_view<const T>& x, const tensor_view<const T>& residual,
                                     const tensor_view<T>& y, Method method = blocked) const {
    (*this)(context(), x, residual, y, method);
  }

  template <detail::product_method Method = blocked_t>
  SAMEBITS_PER_BUILD void operator()(const tensor_view<const T>& x, const tensor_view<T>& y,
                                     Method method = blocked) const {
    (*this)(context(), x, y, method);
  }

  SAMEBITS_REFUSE_MIXED_WITH(operator(), vector_view<T>, const)

 private:
  template <class Method>
  SAMEBITS_PER_BUILD void run(const context& ctx, const tensor_view<const T>& x, const tensor_view<const T>* residual,
                              const tensor_view<T>& y) const {
    detail::check_images("convolution", form_, x, residual, y);
    const W* const packed = weights_.data();
    const T* const scales = norm_channels_ == 0 ? nullptr : vectors_.data() + bias_size_;
    detail::convolve<Method>(ctx, form_, x,
                             detail::convolution_weights<detail::driven_as<W>>(form_, packed, weights_are_finite_),
                             {vectors_.data(), bias_size_, 1}, y, {{scales, norm_channels_}, residual, activation_});
  }

  detail::convolution_form form_;
  index_t bias_size_;
  index_t norm_channels_;
  detail::shared_buffer<W> weights_;
  bool weights_are_finite_ = false;
  /// The bias, and then the norm's scales.
  detail::shared_buffer<T> vectors_;
  detail::any_activation<T> activation_;
};

/// The bits of `convolution`, straight from views: for weights that change.
template <detail::real T, detail::weight_for<T> W, detail::product_method Method>
SAMEBITS_PER_BUILD void convolution_forward(const context& ctx, const detail::tensor_in<T>& x,
                                            const tensor_view<W>& weight, detail::vector_in<T> bias,
                                            const tensor_view<T>& y, Method /*method*/,
                                            const convolution_options& options = {}) {
  using stored = detail::driven_as<std::remove_const_t<W>>;
  const char* const call = "convolution_forward";
  const detail::convolution_form form = detail::checked_form(call, weight, bias, options);
  detail::check_images<T>(call, form, x, nullptr, y);
  detail::check_weights_apart(call, weight, bias, y);
  detail::convolve<Method>(ctx, form, x, detail::convolution_weights<stored>(form, tensor_view<const stored>(weight)),
                           bias, y);
}

template <detail::real T, detail::weight_for<T> W>
SAMEBITS_PER_BUILD void convolution_forward(const context& ctx, const detail::tensor_in<T>& x,
                                            const tensor_view<W>& weight, detail::vector_in<T> bias,
                                            const tensor_view<T>& y, const convolution_options& options = {}) {
  samebits::convolution_forward(ctx, x, weight, bias, y, blocked, options);
}

template <detail::real T, detail::weight_for<T> W, detail::product_method Method>
SAMEBITS_PER_BUILD void convolution_forward(const detail::tensor_in<T>& x, const tensor_view<W>& weight,
                                            detail::vector_in<T> bias, const tensor_view<T>& y, Method method,
                                            const convolution_options& options = {}) {
  samebits::convolution_forward(context(), x, weight, bias, y, method, options);
}

template <detail::real T, detail::weight_for<T> W>
SAMEBITS_PER_BUILD void convolution_forward(const detail::tensor_in<T>& x, const tensor_view<W>& weight,
                                            detail::vector_in<T> bias, const tensor_view<T>& y,
                                            const convolution_options& options = {}) {
  samebits::convolution_forward(context(), x, weight, bias, y, blocked, options);
}

SAMEBITS_REFUSE_MIXED_TYPES(convolution_forward)

}  // namespace samebits
