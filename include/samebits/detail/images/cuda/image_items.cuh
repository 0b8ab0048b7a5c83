// The elements of a batch of images, as the items of a kernel.
#pragma once

#include "samebits/detail/gpu/items.cuh"
#include "samebits/detail/images/formula/image.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

/// The sample, the depth, the height and the width.
struct image_place {
  index_t at[image_axes];

  SAMEBITS_DEVICE static image_place of(index_t position, const index_t (&sizes)[image_axes]) {
    image_place found = {};
    SAMEBITS_UNROLL
    for (int i = image_axes - 1; i > 0; --i) {
      const index_t outer = position / sizes[i];
      found.at[i] = position - outer * sizes[i];
      position = outer;
    }
    found.at[0] = position;
    return found;
  }
};

/// Whether neighbouring threads had better take neighbouring channels than positions.
template <class T>
SAMEBITS_HD bool has_near_channels(const image<T>& of) {
  return of.steps[image_axes - 1] == 0 || absolute(of.channel_step) < absolute(of.steps[image_axes - 1]);
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device
