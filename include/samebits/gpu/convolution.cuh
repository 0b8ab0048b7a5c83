// The convolutions of convolution.hpp.
#pragma once

#include "samebits/detail/base/mixed_types.hpp"
#include "samebits/detail/convolution/cuda/convolve.cuh"
#include "samebits/detail/convolution/formula/activations.hpp"
#include "samebits/detail/elementwise/cuda/map_tensors.cuh"
#include "samebits/detail/products/cuda/weight_copies.cuh"
#include "samebits/gpu/context.cuh"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

/// A function of one argument, or none. A file compiles the kernels of just those that it names.
template <class T>
struct any_activation {
  any_activation() = default;

  template <operation_id Id>
  any_activation(activation_tag<Id> /*function*/) : is_relu(Id == operation_id::relu) {
    if constexpr (Id != operation_id::relu) apply = map_in_place<operation_of<Id>, T>;
  }

  /// That one is part of the kernel that places the outputs.
  bool is_relu = false;
  void (*apply)(const queue&, const tensor_view<T>&) = nullptr;
};

/// With its axis of inputs innermost, as the product reads it.
template <class T, class W>
tensor_view<const T> copy_of_weight(weight_copier& copy, const convolution_form& form,
                                    const tensor_view<const W>& weight) {
  const int inputs = form.transposed ? 0 : 1;
  index_t steps[most_axes] = {};
  steps[inputs] = 1;
  index_t count = weight.size(inputs);
  for (int axis = weight.rank() - 1; axis >= 0; --axis) {
    if (axis != inputs) steps[axis] = std::exchange(count, count * weight.size(axis));
  }
  const tensor_view<T> own = shaped_like(weight, copy.take<T>(count), [&](int axis) { return steps[axis]; });
  copy.fill<T>(weight, own);
  return own;
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device

namespace samebits::gpu {

/// What follows a packed convolution: the norm, then the residual of a call that has one, then the activation.
template <class T>
struct convolution_ending {
  batch_norm_parameters<T> norm = {};
  detail::device::any_activation<T> activation = {};
};

/// Holds a copy of its weights, which the constructor waits for. Any context of that device may then call it. `W` is
/// the type of the weights. A copy of 16-bit ones is of float.
template <detail::number_format W>
class convolution {
  using T = detail::computed_as<W>;

 public:
  SAMEBITS_PER_BUILD convolution(const context& ctx, const tensor_view<const W>& weight, vector_view<const T> bias = {},
                                 const convolution_options& options = {}, const convolution_ending<T>& ending = {})
      : form_(detail::checked_form("convolution", weight, bias, options)), ending_(ending) {
    const batch_norm_parameters<T>& norm = ending.norm;
    detail::checked_norm_channels("convolution", form_, norm);
    const auto q = detail::gpu_access::queue("convolution", ctx);
    q.require_on_device("the weight", weight);
    q.require_on_device("the bias", bias);
    detail::device::require_norm_on_device(q, norm);
    memory_ = detail::device::copy_weights(q, [&](detail::device::weight_copier& copy) {
      weight_ = detail::device::copy_of_weight<T>(copy, form_, weight);
      bias_ = copy(bias);
      ending_.norm = {copy(norm.mean), copy(norm.variance), copy(norm.weight), copy(norm.bias), norm.epsilon};
    });
  }
  // There is no move, so no layer is ever left without its memory.
  convolution(const convolution&) = default;
  convolution& operator=(const convolution&) = default;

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

  SAMEBITS_REFUSE_MIXED_WITH(operator(), vector_view<T>, const)

 private:
  template <class Method>
  SAMEBITS_PER_BUILD void run(const context& ctx, const tensor_view<const T>& x, const tensor_view<const T>* residual,
                              const tensor_view<T>& y) const {
    detail::check_images("convolution", form_, x, residual, y);
    auto q = detail::gpu_access::queue("convolution", ctx);
    q.require_on_device("X", x);
    q.require_on_device("the layer's weight", weight_);
    if (residual != nullptr) q.require_on_device("the residual", *residual);
    q.require_on_device("Y", y);
    detail::device::convolve<Method, T>(q, form_, x, weight_, bias_, y, ending_.norm, residual,
                                        ending_.activation.is_relu);
    if (ending_.activation.apply != nullptr) ending_.activation.apply(q, y);
  }

  detail::convolution_form form_;
  std::shared_ptr<void> memory_;
  tensor_view<const T> weight_ = {nullptr, {}};
  vector_view<const T> bias_;
  convolution_ending<T> ending_;
};

/// Straight from views, with no lasting copy of the weights.
template <detail::real T, detail::weight_for<T> W, detail::product_method Method>
SAMEBITS_PER_BUILD void convolution_forward(const context& ctx, const detail::tensor_in<T>& x,
                                            const tensor_view<W>& weight, detail::vector_in<T> bias,
                                            const tensor_view<T>& y, Method /*method*/,
                                            const convolution_options& options = {}) {
  const char* const call = "convolution_forward";
  const detail::convolution_form form = detail::checked_form(call, weight, bias, options);
  detail::check_images<T>(call, form, x, nullptr, y);
  detail::check_weights_apart(call, weight, bias, y);
  auto q = detail::gpu_access::queue(call, ctx);
  q.require_on_device("X", x);
  q.require_on_device("the weight", weight);
  q.require_on_device("the bias", bias);
  q.require_on_device("Y", y);
  detail::device::convolve<Method, T>(q, form, x, weight, bias, y);
}

template <detail::real T, detail::weight_for<T> W>
SAMEBITS_PER_BUILD void convolution_forward(const context& ctx, const detail::tensor_in<T>& x,
                                            const tensor_view<W>& weight, detail::vector_in<T> bias,
                                            const tensor_view<T>& y, const convolution_options& options = {}) {
  gpu::convolution_forward(ctx, x, weight, bias, y, blocked, options);
}

SAMEBITS_REFUSE_MIXED_TYPES(convolution_forward)

}  // namespace samebits::gpu
