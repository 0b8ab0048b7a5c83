// The backward passes of convolutions. X, dY, the weight and the options are those of the forward pass in
// convolution.hpp.
#pragma once

#include <optional>

#include "samebits/convolution.hpp"
#include "samebits/detail/convolution/arguments/backward_checks.hpp"
#include "samebits/detail/training/driver/convolution_gradients.hpp"
#include "samebits/layers_backward.hpp"

namespace samebits {

/// dX, which has the shape of X, under `blocked`. A sample's depends on that sample alone.
template <detail::real T, detail::weight_for<T> W>
SAMEBITS_PER_BUILD void convolution_input_gradient(const context& ctx, const tensor_view<W>& weight,
                                                   const detail::tensor_in<T>& dy, const tensor_view<T>& dx,
                                                   const convolution_options& options = {}) {
  using stored = detail::driven_as<std::remove_const_t<W>>;
  const detail::convolution_form form =
      detail::reversed(detail::checked_input_gradient("convolution_input_gradient", weight, dy, dx, options));
  detail::convolve<blocked_t>(ctx, form, dy,
                              detail::convolution_weights<stored>(form, tensor_view<const stored>(weight)), {}, dx);
}

template <detail::real T, detail::weight_for<T> W>
SAMEBITS_PER_BUILD void convolution_input_gradient(const tensor_view<W>& weight, const detail::tensor_in<T>& dy,
                                                   const tensor_view<T>& dx, const convolution_options& options = {}) {
  samebits::convolution_input_gradient(context(), weight, dy, dx, options);
}

/// The gradients of this batch, in the shapes of the weight and the bias. `d_bias` may be empty. Their bits are the
/// same on any CPU and threads, but the results of two half batches do not add up to them: the accumulators of
/// `convolution_backward` do.
template <detail::real T>
SAMEBITS_PER_BUILD void convolution_weight_gradient(const context& ctx, const detail::tensor_in<T>& x,
                                                    const detail::tensor_in<T>& dy, const tensor_view<T>& d_weight,
                                                    std::type_identity_t<vector_view<T>> d_bias,
                                                    const convolution_options& options = {}) {
  const detail::convolution_form form =
      detail::checked_weight_gradient("convolution_weight_gradient", x, dy, d_weight, d_bias, options);
  detail::write_weight_gradient<T>(ctx, {form, x, dy}, d_weight);
  detail::write_weight_gradient<T>(ctx, detail::weight_terms<T>::of_bias(dy),
                                   {d_bias.data(), {d_bias.size(), 1, 1}, {d_bias.step(), 0, 0}});
}

template <detail::real T>
SAMEBITS_PER_BUILD void convolution_weight_gradient(const detail::tensor_in<T>& x, const detail::tensor_in<T>& dy,
                                                    const tensor_view<T>& d_weight,
                                                    std::type_identity_t<vector_view<T>> d_bias,
                                                    const convolution_options& options = {}) {
  samebits::convolution_weight_gradient(context(), x, dy, d_weight, d_bias, options);
}

/// Writes dX, unless that is `{}`, and adds the batch's other gradients to accumulators. The weight's has a row for
/// each index of the weight's first axis, and the other axes in row-major order as its columns.
template <class W, class T = detail::computed_as<std::remove_const_t<W>>>
SAMEBITS_PER_BUILD void convolution_backward(const context& ctx, const detail::tensor_in<T>& x,
                                             const tensor_view<W>& weight, const detail::tensor_in<T>& dy,
                                             const std::type_identity_t<std::optional<tensor_view<T>>>& dx,
                                             const convolution_options& options = {},
                                             std::type_identity_t<layer_gradients<T>> to = {}) {
  using namespace detail;
  const char* const call = "convolution_backward";
  const convolution_form form = checked_form(call, weight, vector_view<const T>(), options);
  const tensor_argument in(call, "X", x);
  check_image_shapes(call, form, in, tensor_argument(call, "dY", dy));
  if (dx) {
    const tensor_argument out(call, "dX", *dx);
    in.require_same_shape(out);
    out.require_apart(in);
    checked_input_gradient(call, weight, dy, *dx, options);
  }
  gradient_access::require(call, "the weight's accumulator", to.weight, false, weight.size(0),
                           weight.size(1) * form.taps(), to.first_sample, x.size(0));
  check_bias_accumulator(call, to, dy.size(1), x.size(0));
  const auto add = [&](gradient_accumulator<T>* accumulator, const weight_terms<T>& terms) {
    gradient_access::visit(accumulator, [&](auto& sums) { add_weight_terms<T>(ctx, terms, to.first_sample, sums); });
  };
  add(to.weight, {form, x, dy});
  add(to.bias, weight_terms<T>::of_bias(dy));
  if (dx) samebits::convolution_input_gradient(ctx, weight, dy, *dx, options);
}

template <class W, class T = detail::computed_as<std::remove_const_t<W>>>
SAMEBITS_PER_BUILD void convolution_backward(const detail::tensor_in<T>& x, const tensor_view<W>& weight,
                                             const detail::tensor_in<T>& dy,
                                             const std::type_identity_t<std::optional<tensor_view<T>>>& dx,
                                             const convolution_options& options = {},
                                             std::type_identity_t<layer_gradients<T>> to = {}) {
  samebits::convolution_backward(context(), x, weight, dy, dx, options, to);
}

SAMEBITS_REFUSE_MIXED_TYPES(convolution_input_gradient)
SAMEBITS_REFUSE_MIXED_TYPES(convolution_weight_gradient)
SAMEBITS_REFUSE_MIXED_TYPES(convolution_backward)

}  // namespace samebits
