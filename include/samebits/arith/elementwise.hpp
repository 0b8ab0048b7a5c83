// The elementwise operations that are formulas in T, and the formula of each function_id.
#pragma once

#include "samebits/arith/functions/erf.hpp"
#include "samebits/arith/functions/exp.hpp"
#include "samebits/arith/functions/log.hpp"
#include "samebits/arith/functions/sigmoid.hpp"
#include "samebits/arith/functions/tanh.hpp"
#include "samebits/core/function_id.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD::formulas {

// An activation is outer(x, function(inner(x))).
template <class Formula>
concept activation = requires { typename Formula::function; };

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

template <function_id F>
struct arithmetic {
  using id = function_id;
  template <class V>
  SAMEBITS_HD static V apply(V a) {
    return F == id::relu ? relu(a) : canonical(square_root(a));
  }
  template <class V>
  SAMEBITS_HD static V apply(V a, V b) {
    return canonical(F == id::add ? a + b : F == id::subtract ? a - b : F == id::multiply ? a * b : a / b);
  }
  template <class V>
  SAMEBITS_HD static V apply(V a, V b, V c) {
    return F == id::lerp ? lerp(a, b, c) : canonical(fused(a, b, c));
  }
};

template <function_id F>
struct formula_for : std::type_identity<arithmetic<F>> {};
template <>
struct formula_for<function_id::exp> : std::type_identity<exp_function> {};
template <>
struct formula_for<function_id::log> : std::type_identity<log_function> {};
template <>
struct formula_for<function_id::tanh> : std::type_identity<tanh_function> {};
template <>
struct formula_for<function_id::sigmoid> : std::type_identity<sigmoid_function> {};
template <>
struct formula_for<function_id::erf> : std::type_identity<erf_function> {};
template <>
struct formula_for<function_id::gelu> : std::type_identity<gelu> {};
template <>
struct formula_for<function_id::gelu_tanh> : std::type_identity<gelu_tanh> {};
template <>
struct formula_for<function_id::silu> : std::type_identity<silu> {};

template <function_id F>
using formula_of = typename formula_for<F>::type;

}  // namespace samebits::detail::inline SAMEBITS_BUILD::formulas
