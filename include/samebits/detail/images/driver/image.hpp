// Walks over the positions of images.
#pragma once

#include "samebits/detail/images/formula/image.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

/// Calls `visit(place, row)` for the first position of each line along the last axis.
template <class Visit>
void for_each_line(const index_t (&sizes)[image_axes], Visit visit) {
  index_t row = 0;
  index_t at[image_axes] = {};
  for (at[0] = 0; at[0] < sizes[0]; ++at[0]) {
    for (at[1] = 0; at[1] < sizes[1]; ++at[1]) {
      for (at[2] = 0; at[2] < sizes[2]; ++at[2], row += sizes[3]) visit(at, row);
    }
  }
}

/// Calls `visit(place, position, count)` for runs that cover a box at the start of one sample. A run's positions are
/// `steps[3]` apart.
template <class Visit>
void for_each_run(const index_t (&sizes)[image_axes], const index_t (&steps)[image_axes], Visit visit) {
  const bool joins = steps[2] == sizes[3] * steps[3];
  const index_t lines[] = {1, sizes[1], joins ? 1 : sizes[2], joins ? sizes[2] * sizes[3] : sizes[3]};
  for_each_line(lines, [&](const auto& at, index_t position) { visit(at, position, lines[3]); });
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD
