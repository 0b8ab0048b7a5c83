// A batch of images of 1, 2 or 3 dimensions, as if it had 3.
#pragma once

#include "samebits/detail/images/arguments/windows.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

template <class T>
struct image {
  explicit image(const tensor_view<T>& view) : data(view.data()), channel_step(view.size(1) == 1 ? 1 : view.step(1)) {
    for (int axis = 0; axis < view.rank(); ++axis) {
      if (axis == 1) continue;
      sizes[image_axis_of(axis, view.rank() - 2)] = view.size(axis);
      steps[image_axis_of(axis, view.rank() - 2)] = view.size(axis) == 1 ? 0 : view.step(axis);
    }
  }

  SAMEBITS_HD index_t area() const { return sizes[1] * sizes[2] * sizes[3]; }

  T* data;
  index_t channel_step;
  index_t sizes[image_axes] = {1, 1, 1, 1};
  index_t steps[image_axes] = {};
};

SAMEBITS_HD index_t offset_of(const index_t (&place)[image_axes], const index_t (&steps)[image_axes]) {
  return place[0] * steps[0] + place[1] * steps[1] + place[2] * steps[2] + place[3] * steps[3];
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD
