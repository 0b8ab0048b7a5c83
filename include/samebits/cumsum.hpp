// Cumulative sums. Each is the real sum of its values, rounded once, so it has the bits of `sum` under `exact` on
// that prefix. The output has the input's shape, and may be the input.
#pragma once

#include "samebits/accumulators.hpp"
#include "samebits/detail/scans/arguments/cumsum_options.hpp"
#include "samebits/detail/scans/arguments/same_shape.hpp"
#include "samebits/detail/scans/driver/prefix_sums.hpp"

namespace samebits {

/// Along one axis of a tensor view, or of any other view or range. -1 is the last.
template <detail::writable_tensor Y>
SAMEBITS_PER_BUILD void cumsum(const context& ctx, const detail::tensor_in<detail::tensor_element<Y>>& x,
                               detail::any_index axis, Y&& y, cumsum_options options = {}) {
  const tensor_view<detail::tensor_element<Y>>& out = y;
  detail::check_like_input("cumsum", "x", x, "y", out);
  detail::scan_axis(ctx, x, detail::checked_axis("cumsum", axis, x.rank()), out, options.reverse);
}

template <detail::writable_tensor Y>
SAMEBITS_PER_BUILD void cumsum(const detail::tensor_in<detail::tensor_element<Y>>& x, detail::any_index axis, Y&& y,
                               cumsum_options options = {}) {
  samebits::cumsum(context(), x, axis, y, options);
}

/// A piece of a longer vector. The sums go on from all that `carried` holds, and `x` is added to it. So the pieces
/// have the bits of one call, wherever they are cut. With `reverse`, give the last piece first.
template <detail::writable_vector Y>
SAMEBITS_PER_BUILD void cumsum(const context& ctx, detail::vector_in<detail::value_of<Y>> x, Y&& y,
                               exact_accumulator<detail::value_of<Y>>& carried, cumsum_options options = {}) {
  using T = detail::value_of<Y>;
  const vector_view<T> out = detail::view_of(y);
  detail::check_like_input<T>("cumsum", "x", x, "y", out);
  const detail::fp_mode_guard mode;
  detail::line_scan<T>{x, out, options.reverse}.share(ctx, detail::accumulator_access::state(carried));
}

template <detail::writable_vector Y>
SAMEBITS_PER_BUILD void cumsum(detail::vector_in<detail::value_of<Y>> x, Y&& y,
                               exact_accumulator<detail::value_of<Y>>& carried, cumsum_options options = {}) {
  samebits::cumsum(context(), x, y, carried, options);
}

/// Of a whole vector.
template <detail::writable_vector Y>
SAMEBITS_PER_BUILD void cumsum(const context& ctx, detail::vector_in<detail::value_of<Y>> x, Y&& y,
                               cumsum_options options = {}) {
  samebits::cumsum(ctx, x, 0, y, options);
}

template <detail::writable_vector Y>
SAMEBITS_PER_BUILD void cumsum(detail::vector_in<detail::value_of<Y>> x, Y&& y, cumsum_options options = {}) {
  samebits::cumsum(context(), x, 0, y, options);
}

/// The cumulative sum of `dy` in the other direction. `options` are those of the forward call.
template <detail::writable_tensor Dx>
SAMEBITS_PER_BUILD void cumsum_backward(const context& ctx, const detail::tensor_in<detail::tensor_element<Dx>>& dy,
                                        detail::any_index axis, Dx&& dx, cumsum_options options = {}) {
  const char* const call = "cumsum_backward";
  const tensor_view<detail::tensor_element<Dx>>& out = dx;
  detail::check_like_input(call, "dy", dy, "dx", out);
  detail::scan_axis(ctx, dy, detail::checked_axis(call, axis, dy.rank()), out, !options.reverse);
}

template <detail::writable_tensor Dx>
SAMEBITS_PER_BUILD void cumsum_backward(const detail::tensor_in<detail::tensor_element<Dx>>& dy, detail::any_index axis,
                                        Dx&& dx, cumsum_options options = {}) {
  samebits::cumsum_backward(context(), dy, axis, dx, options);
}

SAMEBITS_REFUSE_MIXED_TYPES(cumsum)
SAMEBITS_REFUSE_MIXED_TYPES(cumsum_backward)

}  // namespace samebits
