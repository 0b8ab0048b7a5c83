// Tensor views that are put together axis by axis.
#pragma once

#include "samebits/detail/base/tensor_view.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

/// A view of `rank` axes, with the sizes `size_of_axis(i)` and the steps `step_of_axis(i)`.
template <class T, class Size, class Step>
tensor_view<T> view_by_axes(pointer_to<T> data, int rank, Size size_of_axis, Step step_of_axis) {
  index_list shape = {};
  index_list steps = {};
  for (int i = 0; i < rank; ++i) {
    shape.append(size_of_axis(i));
    steps.append(step_of_axis(i));
  }
  return {data, shape, steps};
}

/// The shape of `like` over other memory.
template <class T, class Other, class Step>
tensor_view<T> shaped_like(const tensor_view<Other>& like, T* data, Step step_of_axis) {
  return view_by_axes<T>(data, like.rank(), [&](int i) { return like.size(i); }, step_of_axis);
}

template <class T>
vector_view<T> only_vector(const tensor_view<T>& view) {
  return {view.data(), view.size(0), view.step(0)};
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD
