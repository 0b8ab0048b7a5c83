// A walk along the axes of several tensors, as the parameter of a kernel.
#pragma once

#include "samebits/detail/layouts/formula/axis_walk.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

template <int Operands>
class fixed_walk {
 public:
  explicit fixed_walk(const axis_walk<Operands>& walk) : size_(walk.size()), rank_(walk.rank()) {
    for (int i = 0; i < rank_; ++i) axes_[i] = walk[i];
  }

  SAMEBITS_HD index_t size() const { return size_; }
  SAMEBITS_HD walk_place<Operands> at(index_t index) const { return place_along(axes_, rank_, index); }

 private:
  index_t size_;
  int rank_;
  walk_axis<Operands> axes_[most_axes] = {};
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device
