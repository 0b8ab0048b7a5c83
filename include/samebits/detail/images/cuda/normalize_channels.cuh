// The norms that have a weight for each channel.
#pragma once

#include "samebits/detail/images/arguments/channel_norms.hpp"
#include "samebits/detail/images/formula/channel_formulas.hpp"
#include "samebits/detail/rows/cuda/rows_along.cuh"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

/// Without statistics, the mean is +0 and `r` is 1, which leave a value as it is.
template <class T>
SAMEBITS_DEVICE one_lane<T> normalized(one_lane<T> x, const batch_norm_parameters<T>& norm, index_t channel) {
  using V = one_lane<T>;
  const V r = norm.variance.size() == 0
                  ? V{1}
                  : channel_formulas::reciprocal_deviation(V{norm.variance[channel]}, V{norm.epsilon});
  return channel_formulas::normalized(x, given_or<T>(norm.mean, channel, 0), r, given_or<T>(norm.weight, channel, 1),
                                      given_or<T>(norm.bias, channel, 0));
}

template <class T>
struct channel_norm_kernel : item_per_thread {
  T* y;
  const T* x;
  /// Of y, x and the channel.
  fixed_walk<3> axes;
  batch_norm_parameters<T> norm;

  SAMEBITS_HD index_t items() const { return axes.size(); }

  SAMEBITS_DEVICE void operator()() const {
    for_each_item(items(), [&](index_t i) {
      const walk_place<3> at = axes.at(i);
      normalized(one_lane<T>{x[at.offset[1]]}, norm, at.offset[2]).store(y + at.offset[0]);
    });
  }
};

template <class T>
void require_norm_on_device(const queue& q, const batch_norm_parameters<T>& norm) {
  q.require_on_device("the mean", norm.mean);
  q.require_on_device("the variance", norm.variance);
  q.require_on_device("the norm's weight", norm.weight);
  q.require_on_device("the norm's bias", norm.bias);
}

template <class T>
void normalize_channels(const queue& q, const tensor_view<const T>& x, const batch_norm_parameters<T>& norm,
                        const tensor_view<T>& y) {
  if (y.empty()) return;
  axis_walk<3> axes;
  for (int i = 0; i < y.rank(); ++i) axes.append({y.size(i), {y.step(i), x.step(i), i == 1 ? 1 : 0}});
  axes.follow(0);
  launch_items(q, channel_norm_kernel<T>{{}, y.data(), x.data(), fixed_walk(axes), norm});
}

template <class T>
void normalize_groups(queue& q, const tensor_view<const T>& x, index_t groups, const batch_norm_parameters<T>& norm,
                      const tensor_view<T>& y) {
  if (y.empty()) return;
  const std::uint32_t within = ~0U >> (most_axes - 1 - x.rank()) & ~3U;
  run_rows_along<layer_norm_rows, T>(q, in_channel_groups(x, groups), within, in_channel_groups(y, groups),
                                     {{}, {}, norm.epsilon});
  if (norm.weight.size() > 0 || norm.bias.size() > 0) normalize_channels<T>(q, y, norm, y);
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device
