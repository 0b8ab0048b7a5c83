// The options of a convolution, its shape, and the checks on its arguments, for any back end.
#pragma once

#include "samebits/detail/images/arguments/channel_norms.hpp"
#include "samebits/detail/images/arguments/windows.hpp"
#include "samebits/detail/storage/any_float.hpp"

namespace samebits {

struct convolution_options {
  per_axis stride = 1;
  /// The zeros before the input. A transposed convolution drops so many outputs instead.
  per_axis padding = 0;
  /// The same after it. Without a value it is `padding`.
  per_axis padding_after = {};
  per_axis dilation = 1;
  detail::any_index groups = 1;
  bool transposed = false;
};

namespace detail {

/// What the weights and the options decide.
struct convolution_form {
  int dimensions;
  bool transposed;
  index_t groups;
  /// The channels of one group.
  index_t inputs;
  index_t outputs;
  window_axis axes[image_axes];

  SAMEBITS_INLINE int place_of(int axis) const { return image_axis_of(axis, dimensions); }
  SAMEBITS_INLINE index_t taps() const { return axes[1].taps * axes[2].taps * axes[3].taps; }
};

inline namespace SAMEBITS_BUILD {

template <class W, class T>
convolution_form checked_form(const char* call, const tensor_view<W>& weight, const vector_view<const T>& bias,
                              const convolution_options& options) {
  const tensor_argument w(call, "the weight", weight);
  const int dimensions = w.rank() - 2;
  if (dimensions < 1 || dimensions > per_axis::most)
    w.refuse_alone("it must have two axes of channels, and then 1, 2 or 3 of taps");
  const index_t groups = options.groups;
  if (groups < 1) refuse(call, "groups is %" PRId64 ", but must be at least 1", groups);
  if (w.size(0) % groups != 0)
    refuse(call, "the weight has %" PRId64 " %s channels, which %" PRId64 " groups do not divide", w.size(0),
           options.transposed ? "input" : "output", groups);
  checked_reach(call, "a group of channels", groups + (groups < most_window_reach ? 1 : 0), w.size(1));
  const index_t first = w.size(0) / groups;
  convolution_form form = {dimensions,
                           options.transposed,
                           groups,
                           options.transposed ? first : w.size(1),
                           options.transposed ? w.size(1) : first,
                           {}};
  for (int i = 0; i < dimensions; ++i) {
    if (w.size(2 + i) == 0) w.refuse_alone("it must have at least one tap on each axis");
    const per_axis& after = options.padding_after.size() == 0 ? options.padding : options.padding_after;
    window_axis& axis = form.axes[form.place_of(2 + i)];
    axis = {w.size(2 + i), checked_option(call, "the stride", options.stride, i, dimensions, 1),
            checked_option(call, "the dilation", options.dilation, i, dimensions, 1),
            checked_option(call, "the padding", options.padding, i, dimensions, 0),
            checked_option(call, "padding_after", after, i, dimensions, 0)};
    checked_reach(call, "a dilation of", axis.taps, axis.dilation);
  }
  argument(call, "the bias", bias).require_size_or_empty(groups * form.outputs, "one value for each output channel");
  return form;
}

/// Along an axis of the views. That of a transposed convolution is the least that it takes.
inline index_t checked_output_size(const char* call, const convolution_form& form, int axis, index_t inputs) {
  if (axis < 2) return axis == 0 ? inputs : form.groups * form.outputs;
  const window_axis& window = form.axes[form.place_of(axis)];
  if (inputs < 0 || inputs > most_window_reach || (form.transposed && inputs == 0))
    refuse(call, "axis %d of the input cannot have the size %" PRId64, axis, inputs);
  if (!form.transposed) return checked_last_start(call, axis, window, inputs) / window.stride + 1;
  return checked_reach(call, "a stride of", inputs, window.stride) + window.span() - 1 - window.before - window.after;
}

inline void check_image_shapes(const char* call, const convolution_form& form, const tensor_argument& x,
                               const tensor_argument& y) {
  if (x.rank() != form.dimensions + 2)
    x.refuse_alone("it must have as many axes as the weight: samples, channels, and then positions");
  x.require(y.rank() == x.rank() && y.size(0) == x.size(0), y, "they must have the same number of axes and of samples");
  if (x.size(1) != form.groups * form.inputs)
    refuse(call, "%s has %" PRId64 " channels, but the weight takes %" PRId64 " in each of %" PRId64 " groups",
           x.name(), x.size(1), form.inputs, form.groups);
  if (y.size(1) != form.groups * form.outputs)
    refuse(call, "%s has %" PRId64 " channels, but the weight gives %" PRId64, y.name(), y.size(1),
           form.groups * form.outputs);
  for (int axis = 2; axis < x.rank(); ++axis) {
    const window_axis& window = form.axes[form.place_of(axis)];
    const index_t size = checked_output_size(call, form, axis, x.size(axis));
    const index_t most = size + (form.transposed ? greatest(window.stride, window.dilation) - 1 : 0);
    if (most < 1) refuse(call, "on axis %d the padding drops every output", axis);
    if (y.size(axis) >= size && y.size(axis) <= most) continue;
    if (size == most)
      refuse(call, "axis %d of %s has the size %" PRId64 ", but must have %" PRId64, axis, y.name(), y.size(axis),
             size);
    refuse(call, "axis %d of %s has the size %" PRId64 ", but must have from %" PRId64 " to %" PRId64, axis, y.name(),
           y.size(axis), size, most);
  }
}

/// `residual` may be null.
template <class T>
void check_images(const char* call, const convolution_form& form, const tensor_view<const T>& input,
                  const tensor_view<const T>* residual, const tensor_view<T>& output) {
  const tensor_argument x(call, "X", input);
  const tensor_argument y(call, "Y", output);
  check_image_shapes(call, form, x, y);
  y.require_apart(x);
  if (residual == nullptr) return;
  const tensor_argument added(call, "the residual", *residual);
  added.require_same_shape(y);
  y.require_apart_or_in_place(added);
}

/// 0 for no norm.
template <class T>
index_t checked_norm_channels(const char* call, const convolution_form& form, const batch_norm_parameters<T>& norm) {
  if (norm.mean.size() == 0 && norm.variance.size() == 0 && norm.weight.size() == 0 && norm.bias.size() == 0) return 0;
  const index_t channels = form.groups * form.outputs;
  check_channel_statistics(call, channels, norm);
  check_channel_weights(call, channels, norm);
  return channels;
}

template <class W, class T>
concept weight_for = stored_number<std::remove_const_t<W>> && std::same_as<computed_as<std::remove_const_t<W>>, T>;

template <class W, class T>
void check_weights_apart(const char* call, const tensor_view<W>& weight, const vector_view<const T>& bias,
                         const tensor_view<T>& y) {
  tensor_argument(call, "Y", y)
      .require_apart(tensor_argument(call, "the weight", weight), tensor_argument(call, "the bias", tensor_view(bias)));
}

}  // namespace SAMEBITS_BUILD
}  // namespace detail

/// As `convolution::output_size`, for the calls from views.
template <class W>
SAMEBITS_PER_BUILD index_t convolved_size(const tensor_view<W>& weight, const convolution_options& options,
                                          detail::any_index axis, detail::any_index input_size) {
  const char* const call = "convolved_size";
  const detail::convolution_form form = detail::checked_form(call, weight, vector_view<const float>(), options);
  return detail::checked_output_size(call, form, detail::checked_axis(call, axis, weight.rank()), input_size);
}

}  // namespace samebits
