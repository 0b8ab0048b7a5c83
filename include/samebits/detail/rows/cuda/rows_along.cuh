// The row operations along any axes of a tensor, whose elements may be 16-bit.
#pragma once

#include "samebits/detail/layouts/cuda/stand_in.cuh"
#include "samebits/detail/rows/cuda/row_kernels.cuh"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

/// `y` has the shape of `x`, or one result for each row.
template <class Operation, class E, class Result>
void run_rows_along(queue& q, const tensor_view<const E>& x, std::uint32_t axes, const tensor_view<Result>& y,
                    const norm_parameters<E>& norm = {}) {
  if (y.empty()) return;
  const axis_runs runs = runs_of_lines(x.rank(), axes);
  const stand_in<Result> out(q, results_of(y, x, axes), runs);
  const stand_in<const E> in(q, with_axes_last(x, axes), runs);
  const stand_in<const E> weight(q, norm.weight);
  const stand_in<const E> bias(q, norm.bias);
  run_rows<Operation, computed_as<E>>(q, in.sequence(), out.sequence(), {weight.vector(), bias.vector(), norm.epsilon});
  out.write_back();
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device
