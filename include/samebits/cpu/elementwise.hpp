// A loop over arrays, a vector at a time.
#pragma once

#include "samebits/core/index.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

/// out[i] = formula(in[i]...) for i < count. It touches nothing past the ends, and `out` may be an input.
template <class V, class Formula, class... In>
SAMEBITS_INLINE void elementwise(index_t count, typename V::element* out, Formula formula, const In*... in) {
  index_t i = 0;
  for (; i + V::width <= count; i += V::width) formula(V::load(in + i)...).store(out + i);
  if (i < count) formula(V::load_first(in + i, count - i)...).store_first(out + i, count - i);
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD

/// A formula of arith/ as an object that is always inlined.
#define SAMEBITS_FORMULA(function) [](auto... lanes) SAMEBITS_INLINE_LAMBDA { return function(lanes...); }
