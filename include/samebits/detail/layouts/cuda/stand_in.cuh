// Copies in scratch that stand in for tensors that a kernel cannot take as they are.
#pragma once

#include "samebits/detail/layouts/cuda/axis_runs.cuh"
#include "samebits/detail/layouts/cuda/copy_elements.cuh"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

/// A tensor in the type of the arithmetic, and if `runs` are given, with one step for each. One that is so already
/// stands for itself. An input, whose `Element` is const, is copied at once.
template <class Element>
class stand_in {
  using stored = std::remove_const_t<Element>;
  using computed = computed_as<stored>;
  using value = std::conditional_t<std::is_const_v<Element>, const computed, computed>;

 public:
  stand_in(queue& q, const tensor_view<Element>& view, std::optional<axis_runs> runs = {})
      : queue_(q),
        runs_(runs),
        original_(view),
        is_copy_(!view.empty() && (!is_computed(view.data()) || (runs && !as_runs(view, *runs)))),
        memory_(q, is_copy_ ? distinct_values() * size_of<computed> : 0) {
    if constexpr (std::is_const_v<Element>) read();
  }

  tensor_view<value> tensor() const {
    if (!is_copy_)
      return shaped_like(original_, as_computed(original_.data()), [&](int i) { return original_.step(i); });
    return shaped_like(original_, memory_.data<value>(), [&](int i) { return step_in_copy(i); });
  }

  /// The runs, or without them a view of up to three axes.
  sequence_view<value> sequence() const {
    const int rank = original_.rank();
    return as_runs(tensor(), runs_.value_or(axis_runs{rank - 2, rank - 1})).value_or(sequence_view<value>());
  }
  matrix_view<value> matrix() const { return sequence().step(0); }
  vector_view<value> vector() const { return matrix().row(0); }

  /// For an output whose values are read too.
  void read() const {
    if (is_copy_) copy_elements<stored>(queue_, without_repeats(original_), without_repeats(copy()));
  }
  void write_back() const {
    if (is_copy_) copy_elements<stored>(queue_, copy(), original_);
  }

 private:
  tensor_view<computed> copy() const {
    return shaped_like(original_, memory_.data<computed>(), [&](int i) { return step_in_copy(i); });
  }

  /// An axis along which the values repeat takes no room, unless it shares its run with one along which they do not.
  index_t size_in_copy(int axis) const {
    for (int i = 0; i < original_.rank(); ++i) {
      const bool is_tied = runs_ ? runs_->run_of(i) == runs_->run_of(axis) : i == axis;
      if (is_tied && original_.size(i) > 1 && original_.step(i) != 0) return original_.size(axis);
    }
    return 1;
  }

  /// Without runs, the axes keep their order in memory, so that the copy does not transpose.
  index_t step_in_copy(int axis) const {
    if (size_in_copy(axis) == 1) return 0;
    index_t step = 1;
    for (int i = 0; i < original_.rank(); ++i) {
      if (size_in_copy(i) == 1) continue;
      const index_t nearer = runs_ ? 0 : absolute(original_.step(axis)) - absolute(original_.step(i));
      if (nearer > 0 || (nearer == 0 && i > axis)) step *= original_.size(i);
    }
    return step;
  }

  index_t distinct_values() const {
    index_t count = 1;
    for (int i = 0; i < original_.rank(); ++i) count *= size_in_copy(i);
    return count;
  }

  template <class T>
  tensor_view<T> without_repeats(const tensor_view<T>& view) const {
    return view_by_axes<T>(
        view.data(), view.rank(), [&](int i) { return size_in_copy(i); }, [&](int i) { return view.step(i); });
  }

  const queue& queue_;
  std::optional<axis_runs> runs_;
  tensor_view<Element> original_;
  bool is_copy_;
  stream_scratch memory_;
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device
