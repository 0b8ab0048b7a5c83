// The elementwise operations that are formulas in T.
#pragma once

#include "samebits/arith/functions/erf.hpp"
#include "samebits/arith/functions/sigmoid.hpp"
#include "samebits/arith/functions/tanh.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD::formulas {

// An activation is outer(x, function(inner(x))).

struct gelu {
  using function = erf_function;
  template <class V>
  SAMEBITS_HD static V inner(V x) {
    return x * by_type<V>(0x1.6a09e6p-1F, 0x1.6a09e667f3bcdp-1);
  }
  template <class V>
  SAMEBITS_HD static V outer(V x, V f) {
    return canonical(V::broadcast(0.5F) * x * (V::broadcast(1) + f));
  }
};

struct gelu_tanh : gelu {
  using function = tanh_function;
  template <class V>
  SAMEBITS_HD static V inner(V x) {
    return by_type<V>(0x1.988454p-1F, 0x1.9884533d43651p-1) * fused(by_type<V>(0.044715F, 0.044715) * (x * x), x, x);
  }
};

struct silu {
  using function = sigmoid_function;
  template <class V>
  SAMEBITS_HD static V inner(V x) {
    return x;
  }
  template <class V>
  SAMEBITS_HD static V outer(V x, V f) {
    return canonical(x * f);
  }
};

template <class V>
SAMEBITS_HD V relu(V x) {
  return nan_where(x, larger(x, V::zero()));
}

/// From the nearer end, so that t = 0 and t = 1 give the ends themselves.
template <class V>
SAMEBITS_HD V lerp(V a, V b, V t) {
  const auto near_a = less(t, V::broadcast(0.5F));
  return canonical(fused(V::select(near_a, t, t - V::broadcast(1)), b - a, V::select(near_a, a, b)));
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD::formulas
