// The axes of a tensor as the three of a sequence view, which most kernels take.
#pragma once

#include <optional>

#include "samebits/detail/layouts/formula/views_by_axes.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

/// Three runs of axes: those before `second`, those before `third`, and the rest. A run without axes has one element.
struct axis_runs {
  int second;
  int third;

  int run_of(int axis) const { return axis < second ? 0 : axis < third ? 1 : 2; }
};

/// Nothing, unless one step describes each run.
template <class T>
std::optional<sequence_view<T>> as_runs(const tensor_view<T>& view, axis_runs runs) {
  index_t sizes[] = {1, 1, 1};
  index_t steps[] = {0, 0, 0};
  for (int i = view.rank() - 1; i >= 0; --i) {
    const int run = runs.run_of(i);
    if (!view.empty() && view.size(i) > 1) {
      if (sizes[run] == 1) steps[run] = view.step(i);
      if (view.step(i) != steps[run] * sizes[run]) return std::nullopt;
    }
    sizes[run] *= view.size(i);
  }
  return sequence_view<T>(view.data(), sizes[0], sizes[1], sizes[2], steps[0], steps[1], steps[2]);
}

/// With the axes whose bits are set after the others.
template <class T>
tensor_view<T> with_axes_last(const tensor_view<T>& view, std::uint32_t axes) {
  index_list order = {};
  for (const std::uint32_t last : {0U, 1U}) {
    for (int i = 0; i < view.rank(); ++i) {
      if ((axes >> i & 1) == last) order.append(i);
    }
  }
  return view.permuted(order);
}

/// The result of a reduction of `x`, in the order of `with_axes_last`. It may lack those axes.
template <class Result, class T>
tensor_view<Result> results_of(const tensor_view<Result>& out, const tensor_view<T>& x, std::uint32_t axes) {
  return out.rank() == x.rank() ? with_axes_last(out, axes) : out;
}

/// For `with_axes_last`: those axes are the third run. The others are parted where a dense tensor has a gap.
inline axis_runs runs_of_lines(int rank, std::uint32_t axes) {
  const int others = rank - __builtin_popcount(axes);
  return {static_cast<int>(least(axes == 0 ? rank : __builtin_ctz(axes), greatest(others - 1, 0))), others};
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device
