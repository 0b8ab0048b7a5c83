// The parameters of the norms that have a weight for each channel, and the checks on their arguments.
#pragma once

#include "samebits/detail/rows/arguments.hpp"

namespace samebits {

/// Each vector has one value for each channel.
template <class T>
struct batch_norm_parameters {
  vector_view<const T> mean = {};
  vector_view<const T> variance = {};
  vector_view<const T> weight = {};  ///< Or empty for ones.
  vector_view<const T> bias = {};    ///< Or empty for zeros.
  T epsilon = detail::default_epsilon<T>;
};

template <class T>
struct group_norm_options {
  vector_view<const T> weight = {};  ///< One for each channel, or empty for ones.
  vector_view<const T> bias = {};    ///< One for each channel, or empty for zeros.
  T epsilon = detail::default_epsilon<T>;
};

namespace detail::inline SAMEBITS_BUILD {

template <class T>
void check_channel_weights(const char* call, index_t channels, const batch_norm_parameters<T>& norm) {
  argument(call, "the norm's weight", norm.weight).require_size_or_empty(channels, "one for each channel, or empty");
  argument(call, "the norm's bias", norm.bias).require_size_or_empty(channels, "one for each channel, or empty");
  require_not_negative(call, "epsilon", norm.epsilon);
}

template <class T>
void check_channel_statistics(const char* call, index_t channels, const batch_norm_parameters<T>& norm) {
  argument(call, "the mean", norm.mean).require_size(channels, "one for each channel");
  argument(call, "the variance", norm.variance).require_size(channels, "one for each channel");
}

template <class T>
void check_channel_map(const char* call, const tensor_view<const T>& input, const tensor_view<T>& output,
                       const batch_norm_parameters<T>& norm) {
  const tensor_argument x(call, "X", input);
  const tensor_argument y(call, "Y", output);
  if (x.rank() < 2 || x.rank() >= most_axes)
    x.refuse_alone("it must have samples, channels, and then up to 29 axes of positions");
  x.require_same_shape(y);
  check_channel_weights(call, x.size(1), norm);
  y.require_apart_or_in_place(x);
  for (const vector_view<const T>* each : {&norm.mean, &norm.variance, &norm.weight, &norm.bias})
    y.require_apart(tensor_argument(call, "a parameter", tensor_view(*each)));
}

inline void check_channel_groups(const char* call, index_t channels, index_t groups) {
  if (groups < 1) refuse(call, "groups is %" PRId64 ", but must be at least 1", groups);
  if (channels % groups != 0)
    refuse(call, "X has %" PRId64 " channels, which %" PRId64 " groups do not divide", channels, groups);
}

/// With the axis of the channels split in two: the groups, and the channels of each.
template <class T>
tensor_view<T> in_channel_groups(const tensor_view<T>& view, index_t groups) {
  const index_t each = view.size(1) / groups;
  index_list shape = {view.size(0), groups, each};
  index_list steps = {view.step(0), groups == 1 ? 0 : each * view.step(1), view.step(1)};
  for (int axis = 2; axis < view.rank(); ++axis) {
    shape.append(view.size(axis));
    steps.append(view.step(axis));
  }
  return {view.data(), shape, steps};
}

}  // namespace detail::inline SAMEBITS_BUILD
}  // namespace samebits
