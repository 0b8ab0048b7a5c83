// Float tensors that stand in for 16-bit ones during a call.
#pragma once

#include "samebits/detail/layouts/driver/conversions.hpp"
#include "samebits/detail/layouts/formula/views_by_axes.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

/// Holds the scratch for the views that it is made with. One of floats takes none, and stands for itself.
template <mixed Any>
class stand_ins {
  using T = computed_as<Any>;

 public:
  template <class... Views>
  explicit stand_ins(const team& allowed, const Views&... views)
      : allowed_(allowed),
        scratch_((round_up(count_for(views) * size_of<T>, line_bytes) + ...)),
        pieces_(scratch_.data()) {}

  tensor_view<const T> read(const tensor_view<const Any>& input) {
    if (is_computed(input.data()) || input.empty()) return itself(input);
    const tensor_view<T> copy = dense_like(input);
    convert_tensor<Any>(allowed_, without_repeats(input), without_repeats(copy));
    return copy;
  }

  tensor_view<T> written(const tensor_view<Any>& output, bool is_read_too) {
    if (is_computed(output.data())) return itself(output);
    const tensor_view<T> copy = dense_like(output);
    if (is_read_too) convert_tensor<Any>(allowed_, output, copy);
    return copy;
  }

  /// `results` is what `written` gave for `output`.
  void write_back(const tensor_view<T>& results, const tensor_view<Any>& output) const {
    if (!is_computed(output.data())) convert_tensor<Any>(allowed_, results, output);
  }

 private:
  template <class Element>
  static auto itself(const tensor_view<Element>& view) {
    return shaped_like(view, as_computed(view.data()), [&](int i) { return view.step(i); });
  }

  template <class Element>
  static index_t distinct_values(const tensor_view<Element>& view, int axis) {
    return view.step(axis) == 0 ? least(view.size(axis), 1) : view.size(axis);
  }

  template <class Element>
  static tensor_view<Element> without_repeats(const tensor_view<Element>& view) {
    return view_by_axes<Element>(
        view.data(), view.rank(), [&](int i) { return distinct_values(view, i); }, [&](int i) { return view.step(i); });
  }

  static index_t count_for(const tensor_view<const Any>& view) {
    if (is_computed(view.data()) || view.empty()) return 0;
    index_t count = 1;
    for (int i = 0; i < view.rank(); ++i) {
      // Windows that overlap may have more elements than any memory. Asking for that much fails cleanly.
      if (__builtin_mul_overflow(count, distinct_values(view, i), &count) || count > most_values) return most_values;
    }
    return count;
  }

  /// Without gaps, and with the axes in the order that they have in the memory of `like`, so that no copy transposes.
  /// What repeats a value still does.
  tensor_view<T> dense_like(const tensor_view<const Any>& like) {
    return shaped_like(like, pieces_.take<T>(count_for(like)), [&](int axis) {
      const index_t own = like.size(axis) > 1 ? absolute(like.step(axis)) : 1;
      index_t step = own == 0 ? 0 : 1;
      for (int i = 0; i < like.rank(); ++i) {
        const index_t other = like.size(i) > 1 ? absolute(like.step(i)) : 0;
        if (other != 0 && (other < own || (other == own && i > axis))) step *= like.size(i);
      }
      return step;
    });
  }

  static constexpr index_t most_values = index_t{1} << 56;

  team allowed_;
  thread_scratch scratch_;
  scratch_layout pieces_;
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD
