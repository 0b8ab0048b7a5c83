// The options of pooling, its shape, and the checks on its arguments, for any back end.
#pragma once

#include "samebits/detail/images/arguments/windows.hpp"

namespace samebits {

struct pooling_options {
  /// The window's positions along each axis. It has no default.
  per_axis size = {};
  /// Without a value it is `size`.
  per_axis stride = {};
  per_axis padding = 0;
  /// Without a value it is `padding`.
  per_axis padding_after = {};
  per_axis dilation = 1;
  /// Adds a last window that reaches past the padding, if that starts before the image ends: PyTorch's `ceil_mode`.
  bool round_up = false;
  /// Whether an average counts the positions in the padding.
  bool count_padding = true;
};

namespace detail {

struct pooling_form {
  /// The windows follow from the sizes of the input and the output, and not from `axes`.
  bool adaptive = false;
  bool count_padding = false;
  window_axis axes[image_axes];
};

inline namespace SAMEBITS_BUILD {

inline window_axis checked_pooling_window(const char* call, const pooling_options& options, int axis, int dimensions) {
  const auto checked = [&](const char* name, const per_axis& given, const per_axis& otherwise, index_t least_value) {
    return checked_option(call, name, given.size() == 0 ? otherwise : given, axis, dimensions, least_value);
  };
  const window_axis window = {
      checked("the size", options.size, {}, 1), checked("the stride", options.stride, options.size, 1),
      checked("the dilation", options.dilation, 1, 1), checked("the padding", options.padding, 0, 0),
      checked("padding_after", options.padding_after, options.padding, 0)};
  checked_reach(call, "a dilation of", window.taps, window.dilation);
  if (greatest(window.before, window.after) >= window.span())
    refuse(call,
           "on axis %d the padding is %" PRId64 ", so a window that spans %" PRId64
           " positions would hold nothing else",
           axis + 2, greatest(window.before, window.after), window.span());
  return window;
}

inline index_t checked_pooled_size(const char* call, int axis, const window_axis& window, bool rounds_up,
                                   index_t inputs) {
  if (inputs < 1 || inputs > most_window_reach)
    refuse(call, "axis %d of the input cannot have the size %" PRId64, axis, inputs);
  window_axis lengthened = window;
  if (rounds_up) lengthened.after += window.stride - 1;
  const index_t last = checked_last_start(call, axis, lengthened, inputs) / window.stride;
  return last * window.stride < inputs + window.before ? last + 1 : last;
}

/// `options` is null for adaptive pooling.
inline pooling_form checked_pooling(const char* call, const tensor_argument& x, const tensor_argument& y,
                                    const pooling_options* options) {
  const int dimensions = x.rank() - 2;
  if (dimensions < 1 || dimensions > per_axis::most)
    x.refuse_alone("it must have samples, channels, and then 1, 2 or 3 axes of positions");
  x.require(y.rank() == x.rank() && y.size(0) == x.size(0) && y.size(1) == x.size(1), y,
            "they must have the same number of axes, of samples and of channels");
  index_t taps = 1;
  pooling_form form = {options == nullptr, options != nullptr && options->count_padding, {}};
  for (int axis = 2; axis < x.rank(); ++axis) {
    if (x.size(axis) == 0) x.refuse_alone("it must have at least one position on each axis");
    if (options == nullptr) {
      checked_reach(call, "an input size of", y.size(axis) + 1, x.size(axis));
      continue;
    }
    const window_axis& window = form.axes[image_axis_of(axis, dimensions)] =
        checked_pooling_window(call, *options, axis - 2, dimensions);
    taps = checked_reach(call, "a size of", taps + 1, window.taps) - 1;
    const index_t size = checked_pooled_size(call, axis, window, options->round_up, x.size(axis));
    if (y.size(axis) != size)
      refuse(call, "axis %d of %s has the size %" PRId64 ", but must have %" PRId64, axis, y.name(), y.size(axis),
             size);
  }
  return form;
}

template <class T>
pooling_form checked_pooling_forward(const char* call, const tensor_view<const T>& input, const tensor_view<T>& output,
                                     const pooling_options* options) {
  const tensor_argument x(call, "X", input);
  const tensor_argument y(call, "Y", output);
  const pooling_form form = checked_pooling(call, x, y, options);
  y.require_apart(x);
  return form;
}

/// An average has no `input`.
template <class T>
pooling_form checked_pooling_backward(const char* call, const tensor_view<const T>* input,
                                      const tensor_view<const T>& given, const tensor_view<T>& output,
                                      const pooling_options* options) {
  const tensor_argument dy(call, "dY", given);
  const tensor_argument dx(call, "dX", output);
  if (input != nullptr) {
    const tensor_argument x(call, "X", *input);
    x.require_same_shape(dx);
    dx.require_apart(x);
  }
  const pooling_form form = checked_pooling(call, dx, dy, options);
  dx.require_apart(dy);
  return form;
}

}  // namespace SAMEBITS_BUILD
}  // namespace detail

/// The size of Y along one of its `rank` axes, from that of X.
SAMEBITS_PER_BUILD inline index_t pooled_size(const pooling_options& options, int rank, detail::any_index axis,
                                              detail::any_index input_size) {
  const char* const call = "pooled_size";
  if (rank < 3 || rank > 2 + per_axis::most) detail::refuse(call, "the rank is %d, but must be 3, 4 or 5", rank);
  const int own = detail::checked_axis(call, axis, rank);
  if (own < 2) return input_size;
  return detail::checked_pooled_size(call, own, detail::checked_pooling_window(call, options, own - 2, rank - 2),
                                     options.round_up, input_size);
}

}  // namespace samebits
