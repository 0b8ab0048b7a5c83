// The kernel of pooling, in which a thread takes one output.
#pragma once

#include "samebits/detail/images/cuda/image_items.cuh"
#include "samebits/detail/images/formula/channel_formulas.hpp"
#include "samebits/detail/images/formula/pooling_windows.hpp"
#include "samebits/detail/lanes/one_lane.hpp"
#include "samebits/detail/products/formula/blocked_order.hpp"
#include "samebits/detail/sums/formula/statistics_formulas.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

template <class T>
struct pooling_kernel : item_per_thread {
  image<const T> x;
  image<T> y;
  index_t channels;
  pooling_form form;
  bool averages;

  SAMEBITS_HD index_t positions() const { return y.sizes[0] * y.area(); }
  SAMEBITS_HD index_t items() const { return positions() * channels; }

  SAMEBITS_DEVICE void operator()() const {
    for_each_item(items(), [&](index_t item) {
      const auto [position, channel] = table_place::of(item, positions(), channels, has_near_channels(y));
      const image_place own = image_place::of(position, y.sizes);
      pool(own, channel).store(y.data + channel * y.channel_step + offset_of(own.at, y.steps));
    });
  }

 private:
  using V = one_lane<T>;

  SAMEBITS_DEVICE V pool(const image_place& own, index_t channel) const {
    index_t first = own.at[0] * x.steps[0] + channel * x.channel_step;
    index_t counted = 1;
    index_t counts[image_axes];
    SAMEBITS_UNROLL
    for (int i = 1; i < image_axes; ++i) {
      const pooled_range range = pooled_range_of(form, i, x.sizes[i], y.sizes[i], own.at[i]);
      first += range.first * x.steps[i];
      counted *= range.counted;
      counts[i] = range.count;
    }
    const auto reach = [&](int i, index_t tap) { return tap * form.axes[i].dilation * x.steps[i]; };
    V largest = V::broadcast_bits(format<T>::infinity | format<T>::sign);
    blocked_order::running_sum<V> sum(V::zero());
    for (index_t plane = 0; plane < counts[1]; ++plane) {
      for (index_t row = 0; row < counts[2]; ++row) {
        for (index_t tap = 0; tap < counts[3]; ++tap) {
          const V value = {x.data[first + reach(1, plane) + reach(2, row) + reach(3, tap)]};
          averages ? sum.add(value, V{1}) : void(largest = channel_formulas::larger_or_nan(largest, value));
        }
      }
    }
    return averages ? statistics::mean(sum.result(), statistics::count_of<V>(counted)) : canonical(largest);
  }
};

template <class T>
void pool(const queue& q, const pooling_form& form, bool averages, const tensor_view<const T>& x,
          const tensor_view<T>& y) {
  if (!y.empty()) launch_items(q, pooling_kernel<T>{{}, image(x), image(y), y.size(1), form, averages});
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device
