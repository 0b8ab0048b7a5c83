// A loop over arrays, a vector at a time.
#pragma once

#include "samebits/core/index.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

/// out[i] = formula(in[i]...) for i < count. It touches nothing past the ends, and `out` may be an input.
template <class V, class Formula, class... In>
SAMEBITS_INLINE void elementwise(index_t count, typename V::element* out, Formula formula, const In*... in) {
  // One copy of the formula serves the tail too, since some are long.
  for (index_t i = 0; i < count; i += V::width) {
    const bool whole = __builtin_expect(i + V::width <= count, 1);
    const V result = formula((whole ? V::load(in + i) : V::load_first(in + i, count - i))...);
    whole ? result.store(out + i) : result.store_first(out + i, count - i);
  }
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD

/// A formula of arith/ as an object that is always inlined.
#define SAMEBITS_FORMULA(function) [](auto... lanes) SAMEBITS_INLINE_LAMBDA { return function(lanes...); }
