// The steps that the statistics and the backward passes of the norms of channels are made of.
#pragma once

#include "samebits/detail/images/driver/normalize_channels.hpp"
#include "samebits/detail/images/driver/whole_tensors.hpp"
#include "samebits/detail/training/driver/convolution_gradients.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

/// Of each channel: the samples times the positions.
template <class T>
index_t values_of_channel(const tensor_view<T>& x) {
  if (x.empty()) return 0;
  index_t count = x.size(0);
  for (int axis = 2; axis < x.rank(); ++axis) count *= x.size(axis);
  return count;
}

/// Adds each channel's values of `a`, or with `b` their products, to its element of `to`, from `first` on.
template <class T>
void add_channel_terms(const team& threads, const tensor_view<const T>& a, const tensor_view<const T>* b,
                       exact_gradient<T>& to, index_t first) {
  if (a.empty()) return;
  const tensor_view<const T>& other = b != nullptr ? *b : a;
  axis_walk<2> axes;
  for (int i = 0; i < a.rank(); ++i) {
    if (i != 1) axes.append({a.size(i), {a.step(i), other.step(i)}});
  }
  axes.follow(0);
  const auto run = axes.remove(axes.longest());
  for (index_t i = 0; i < axes.size(); ++i) {
    const auto terms_of = [&](const tensor_view<const T>& of, int operand) {
      return strided(of.data() + axes.at(i).offset[operand], run.size, a.size(1), run.step[operand], of.step(1));
    };
    to.add_columns(threads, terms_of(a, 0), b != nullptr ? terms_of(*b, 1) : matrix_view<const T>(), first);
  }
}

/// The terms {dy * v} of a norm's weight, or without `v` those {dy} of its bias.
template <class T>
void add_norm_terms(const team& threads, const tensor_view<const T>& dy, const tensor_view<const T>* v,
                    index_t /*first_sample*/, exact_gradient<T>& to) {
  add_channel_terms(threads, dy, v, to, 0);
}

/// They are those of a depthwise convolution with one tap.
template <class T>
void add_norm_terms(const team& threads, const tensor_view<const T>& dy, const tensor_view<const T>* v,
                    index_t first_sample, ordered_gradient<T>& to) {
  const auto as_image = [](const tensor_view<const T>& t) {
    return t.rank() > 2 ? t : tensor_view<const T>(t.data(), {t.size(0), t.size(1), 1}, {t.step(0), t.step(1), 0});
  };
  const tensor_view<const T> given = as_image(dy);
  add_weight_terms(threads,
                   v == nullptr ? weight_terms<T>::of_bias(given)
                                : weight_terms<T>({given.rank() - 2, false, dy.size(1), 1, 1, {}}, as_image(*v), given),
                   first_sample, to);
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD
