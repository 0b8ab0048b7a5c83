// The GRU's equations. `input` and `hidden` are a gate's parts of linear(x) and linear(h).
#pragma once

#include "samebits/arith/functions/sigmoid.hpp"
#include "samebits/arith/functions/tanh.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD::gru_equations {

template <class Function, class V>
SAMEBITS_HOST_DEVICE __attribute__((noinline)) V called(V x) {
  return Function::apply(x);
}

template <class Function, class V>
SAMEBITS_HD V applied(V x) {
  if constexpr (V::calls_gates) {
    return called<Function>(x);
  } else {
    return Function::apply(x);
  }
}

/// What a gate's function is applied to.
template <class V>
SAMEBITS_HD V joined(V input, V hidden) {
  return input + hidden;
}

template <class V>
SAMEBITS_HD V joined_after_reset(V r, V input, V hidden) {
  return fused(r, hidden, input);
}

/// The reset gate r, or the update gate z.
template <class V>
SAMEBITS_HD V gate(V input, V hidden) {
  return applied<sigmoid_function>(joined(input, hidden));
}

template <class V>
SAMEBITS_HD V candidate_reset_after(V r, V input, V hidden) {
  return applied<tanh_function>(joined_after_reset(r, input, hidden));
}

/// What the new part of W_hh multiplies when the reset comes before the product.
template <class V>
SAMEBITS_HD V reset_state(V r, V h) {
  return r * h;
}

template <class V>
SAMEBITS_HD V candidate_reset_before(V input, V hidden) {
  return applied<tanh_function>(joined(input, hidden));
}

template <class V>
SAMEBITS_HD V next_state(V z, V h, V candidate) {
  return canonical(fused(z, h - candidate, candidate));
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD::gru_equations
