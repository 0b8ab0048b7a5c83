// The formulas of the backward passes and of the losses. `dy` is the gradient of an operation's result.
#pragma once

#include "samebits/arith/elementwise.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD::derivatives {

template <class V>
SAMEBITS_HD V tanh(V y, V dy) {
  return canonical(dy * fused(negated(y), y, V::broadcast(1)));
}

template <class V>
SAMEBITS_HD V sigmoid(V y, V dy) {
  return canonical(dy * (y * (V::broadcast(1) - y)));
}

template <class V>
SAMEBITS_HD V relu(V x, V dy) {
  return nan_where(x, V::select(less(V::zero(), x), canonical(dy), V::zero()));
}

// `f` is the value of the activation's own function, as in its forward pass.

template <class V>
SAMEBITS_HD V log_density(V x) {
  return V::broadcast(-0.5F) * (x * x);
}

/// `density` is exp(log_density(x)).
template <class V>
SAMEBITS_HD V gelu(V x, V dy, V f, V density) {
  const V scaled = x * by_type<V>(0x1.988454p-2F, 0x1.9884533d43651p-2);
  return canonical(dy * fused(scaled, density, V::broadcast(0.5F) * (V::broadcast(1) + f)));
}

template <class V>
SAMEBITS_HD V gelu_tanh(V x, V dy, V f) {
  const V one = V::broadcast(1);
  const V slope = by_type<V>(0x1.988454p-2F, 0x1.9884533d43651p-2) * fused(by_type<V>(0.134145F, 0.134145) * x, x, one);
  return canonical(dy * fused(x * slope, fused(negated(f), f, one), V::broadcast(0.5F) * (one + f)));
}

template <class V>
SAMEBITS_HD V silu(V x, V dy, V f) {
  const V one = V::broadcast(1);
  return canonical(dy * (f * fused(x, one - f, one)));
}

template <class V>
SAMEBITS_HD V softmax(V y, V dy, V dot_of_both) {
  return canonical(y * (dy - dot_of_both));
}

template <class V>
SAMEBITS_HD V log_softmax(V probability, V dy, V sum_of_dy) {
  return canonical(fused(negated(probability), sum_of_dy, dy));
}

/// `g` is dy * weight. The means are those of g, or +0 for rms_norm, and of g * normalized.
template <class V>
SAMEBITS_HD V norm(V normalized, V g, V mean, V mean_product, V scale) {
  return canonical((fused(negated(mean_product), normalized, g) - mean) * scale);
}

template <class V>
SAMEBITS_HD V cross_entropy(V probability, V is_label, V count) {
  return canonical((probability - is_label) / count);
}

/// `count` is that of all the elements of the global batch.
template <class V>
SAMEBITS_HD V squared_error(V difference, V count) {
  return canonical((difference + difference) / count);
}

// A GRU's step. `g` is the gradient of the new state, and the first three give that of a gate's argument.

template <class V>
SAMEBITS_HD V gru_candidate(V g, V z, V n) {
  return tanh(n, g * (V::broadcast(1) - z));
}

template <class V>
SAMEBITS_HD V gru_update(V g, V z, V n, V h) {
  return sigmoid(z, g * (h - n));
}

/// For the product r * factor, whose gradient is `d_product`.
template <class V>
SAMEBITS_HD V gru_reset(V d_product, V r, V factor) {
  return sigmoid(r, d_product * factor);
}

/// What reaches the old state other than through the gates.
template <class V>
SAMEBITS_HD V gru_carried(V g, V z) {
  return g * z;
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD::derivatives
