// The kernels around a convolution's product, and the one that needs no product.
#pragma once

#include "samebits/detail/convolution/formula/phases.hpp"
#include "samebits/detail/elementwise/formula/operation_list.hpp"
#include "samebits/detail/images/cuda/image_items.cuh"
#include "samebits/detail/images/cuda/normalize_channels.cuh"
#include "samebits/detail/products/formula/blocked_order.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

/// The outputs of one phase, numbered in order through all samples, and their patches.
template <class T>
struct phase_patches {
  image<const T> x;
  phase part;

  SAMEBITS_HD index_t positions() const {
    return part.axes[0].outputs * part.axes[1].outputs * part.axes[2].outputs * part.axes[3].outputs;
  }

  SAMEBITS_DEVICE image_place place_of(index_t position) const {
    return image_place::of(position, {0, part.axes[1].outputs, part.axes[2].outputs, part.axes[3].outputs});
  }

  SAMEBITS_DEVICE image_place in_output(image_place own) const {
    SAMEBITS_UNROLL
    for (int i = 1; i < image_axes; ++i) own.at[i] = part.axes[i].first_output + own.at[i] * part.axes[i].output_step;
    return own;
  }

  /// Calls `visit` for each tap in order, with the address of its input in `channel`, or null in the padding.
  template <class Visit>
  SAMEBITS_DEVICE void for_each_tap(const image_place& own, index_t channel, Visit visit) const {
    const auto along = [&](int i, const T* from, auto next) {
      const phase_axis& axis = part.axes[i];
      index_t at = axis.first_input + own.at[i] * axis.stride;
      for (index_t tap = 0; tap < axis.taps; ++tap, at += axis.dilation)
        next(from == nullptr || at < 0 || at >= x.sizes[i] ? nullptr : from + at * x.steps[i]);
    };
    const T* const first = x.area() == 0 ? nullptr : x.data + own.at[0] * x.steps[0] + channel * x.channel_step;
    along(1, first, [&](const T* plane) { along(2, plane, [&](const T* row) { along(3, row, visit); }); });
  }
};

/// The norm, the residual and a relu, on the way to Y.
template <class T>
struct output_ending {
  image<T> y;
  /// Without a mean there is none.
  batch_norm_parameters<T> norm;
  /// Without data there is none.
  image<const T> residual;
  bool has_relu;

  bool changes_values() const { return norm.mean.size() > 0 || residual.data != nullptr || has_relu; }

  SAMEBITS_DEVICE T* address(const image_place& own, index_t channel) const {
    return y.data + channel * y.channel_step + offset_of(own.at, y.steps);
  }

  SAMEBITS_DEVICE void store(one_lane<T> value, const image_place& own, index_t channel) const {
    if (norm.mean.size() > 0) value = normalized(value, norm, channel);
    if (residual.data != nullptr)
      value = evaluate<operations::add>(
          value, one_lane<T>{residual.data[channel * residual.channel_step + offset_of(own.at, residual.steps)]});
    (has_relu ? evaluate<operations::relu>(value) : value).store(address(own, channel));
  }
};

/// A thread copies one channel of one patch. The columns of `patches` are the groups, the taps, and a group's inputs.
template <class T>
struct gather_patches_kernel : item_per_thread {
  phase_patches<T> source;
  index_t first_position;
  index_t groups;
  index_t inputs;
  matrix_view<T> patches;

  SAMEBITS_HD index_t items() const { return patches.rows() * groups * inputs; }

  SAMEBITS_DEVICE void operator()() const {
    for_each_item(items(), [&](index_t item) {
      const table_place own = table_place::of(item, patches.rows(), groups * inputs, has_near_channels(source.x));
      index_t col = own.col + own.col / inputs * (source.part.taps() - 1) * inputs;
      source.for_each_tap(source.place_of(first_position + own.row), own.col, [&](const T* from) {
        patches(own.row, col) = from == nullptr ? 0 : *from;
        col += inputs;
      });
    });
  }
};

template <class T>
struct place_outputs_kernel : item_per_thread {
  phase_patches<T> source;
  index_t first_position;
  /// Without data, they are in Y already.
  matrix_view<const T> results;
  output_ending<T> ending;

  SAMEBITS_HD index_t items() const { return results.rows() * results.cols(); }

  SAMEBITS_DEVICE void operator()() const {
    for_each_item(items(), [&](index_t item) {
      const auto [row, channel] = table_place::of(item, results.rows(), results.cols(), has_near_channels(ending.y));
      const image_place own = source.in_output(source.place_of(first_position + row));
      ending.store({results.data() == nullptr ? *ending.address(own, channel) : results(row, channel)}, own, channel);
    });
  }
};

/// A thread computes one output, under `blocked`. The groups of a depthwise layer would leave a tile almost empty.
template <class T>
struct direct_convolution_kernel : item_per_thread {
  phase_patches<T> source;
  index_t inputs;
  /// Groups x outputs x k.
  sequence_view<const T> weights;
  vector_view<const T> bias;
  output_ending<T> ending;

  SAMEBITS_HD index_t channels() const { return weights.steps() * weights.batch(); }
  SAMEBITS_HD index_t items() const { return source.positions() * channels(); }

  SAMEBITS_DEVICE void operator()() const {
    using V = one_lane<T>;
    for_each_item(items(), [&](index_t item) {
      const table_place output = table_place::of(item, source.positions(), channels(), has_near_channels(ending.y));
      const index_t group = output.col / weights.batch();
      const image_place own = source.place_of(output.row);
      blocked_order::running_sum<V> sum(given_or<T>(bias, output.col, 0));
      index_t k = 0;
      source.for_each_tap(own, group * inputs, [&](const T* from) {
        for (index_t i = 0; i < inputs; ++i)
          sum.add({from == nullptr ? 0 : from[i * source.x.channel_step]},
                  {weights(group, output.col - group * weights.batch(), k++)});
      });
      ending.store(sum.result(), source.in_output(own), output.col);
    });
  }
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device
