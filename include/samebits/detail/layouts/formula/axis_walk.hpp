// Axes that several operands are walked along together.
#pragma once

#include "samebits/detail/base/tensor_view.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

template <int Operands>
struct walk_axis {
  index_t size;
  index_t step[Operands];
};

template <int Operands>
struct walk_place {
  index_t offset[Operands];
};

template <int Operands>
SAMEBITS_HOST_DEVICE walk_place<Operands> place_along(const walk_axis<Operands>* axes, int rank, index_t index) {
  walk_place<Operands> found = {};
  for (int i = rank - 1; i >= 0 && index > 0; --i) {
    const index_t outer = i == 0 ? 0 : index / axes[i].size;
    for (int n = 0; n < Operands; ++n) found.offset[n] += (index - outer * axes[i].size) * axes[i].step[n];
    index = outer;
  }
  return found;
}

/// The outermost axis comes first.
template <int Operands>
class axis_walk {
 public:
  using axis = walk_axis<Operands>;

  using place = walk_place<Operands>;

  axis_walk() {}  // NOLINT(modernize-use-equals-default): the unused axes are not to be cleared.
  axis_walk(const axis_walk&) = delete;
  axis_walk& operator=(const axis_walk&) = delete;

  int rank() const { return rank_; }
  const axis& operator[](int i) const { return axes_[i]; }
  axis& operator[](int i) { return axes_[i]; }

  index_t size() const {
    index_t count = 1;
    for (int i = 0; i < rank_; ++i) count *= axes_[i].size;
    return count;
  }

  /// An axis of one element is no axis.
  void append(const axis& inner) {
    if (inner.size != 1) axes_[rank_++] = inner;
  }

  /// A single element if there is no such axis.
  axis remove(int which) {
    if (which < 0) return {1, {}};
    const axis removed = axes_[which];
    for (--rank_; which < rank_; ++which) axes_[which] = axes_[which + 1];
    return removed;
  }

  /// Joins each axis with the next where every operand just goes on. The order of the elements stays.
  void merge() {
    for (int i = rank_ - 1; i > 0; --i) {
      bool continues = true;
      for (int n = 0; n < Operands; ++n)
        continues = continues && axes_[i - 1].step[n] == axes_[i].step[n] * axes_[i].size;
      if (!continues) continue;
      axes_[i].size *= axes_[i - 1].size;
      remove(i - 1);
    }
  }

  /// Takes the order of one operand's memory, for work whose order does not matter.
  void follow(int operand) {
    for (int i = 1; i < rank_; ++i) {
      const axis moved = axes_[i];
      int to = i;
      for (; to > 0 && distance(axes_[to - 1], operand) < distance(moved, operand); --to) axes_[to] = axes_[to - 1];
      axes_[to] = moved;
    }
    merge();
  }

  /// The axis along which an operand's elements lie closest, or -1 if it repeats one element throughout.
  int closest(int operand) const {
    int best = -1;
    for (int i = 0; i < rank_; ++i) {
      if (axes_[i].step[operand] != 0 && (best < 0 || distance(axes_[i], operand) <= distance(axes_[best], operand)))
        best = i;
    }
    return best;
  }

  /// Other than `excluded`, or -1.
  int longest(int excluded = -1) const {
    int best = -1;
    for (int i = 0; i < rank_; ++i) {
      if (i != excluded && (best < 0 || axes_[i].size >= axes_[best].size)) best = i;
    }
    return best;
  }

  /// Of the element with that number.
  place at(index_t index) const { return place_along(axes_, rank_, index); }

 private:
  /// An axis along which the operand repeats goes outside.
  static std::uint64_t distance(const axis& of, int operand) {
    return static_cast<std::uint64_t>(absolute(of.step[operand]) - 1);
  }

  int rank_ = 0;
  axis axes_[most_axes + 2];
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD
