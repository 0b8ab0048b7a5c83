// The elementwise operations over arrays.
#pragma once

#include "samebits/arith/elementwise.hpp"
#include "samebits/arith/functions/exp.hpp"
#include "samebits/arith/functions/log.hpp"
#include "samebits/cpu/elementwise.hpp"
#include "samebits/cpu/interface/functions.hpp"
#include "samebits/cpu/targets.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

/// The one copy of a correctly rounded function's loop, which other kernels call too.
template <class Function, class V, class T>
__attribute__((noinline)) void apply_function_to(const T* x, T* y, index_t count) {
  elementwise_long<function_lanes<V>>(count, y, SAMEBITS_FORMULA(Function::apply), x);
}

template <class Activation, class V, class T>
void apply_activation(const T* x, T* y, index_t count) {
  constexpr index_t piece = 512;
  T inner[piece];
  for (index_t first = 0; first < count; first += piece) {
    const index_t some = least(piece, count - first);
    elementwise<V>(some, inner, SAMEBITS_FORMULA(Activation::inner), x + first);
    apply_function_to<typename Activation::function, V>(inner, inner, some);
    elementwise<V>(some, y + first, SAMEBITS_FORMULA(Activation::outer), x + first, inner);
  }
}

template <function_id F, class T, class Target>
struct implementation<function_kernels<F, T>, Target> {
  using V = lanes_of<Target, T>;
  using id = function_id;

  SAMEBITS_INLINE static V arithmetic(V a, V b) {
    return canonical(F == id::add ? a + b : F == id::subtract ? a - b : F == id::multiply ? a * b : a / b);
  }
  SAMEBITS_INLINE static V root(V a) { return canonical(square_root(a)); }
  SAMEBITS_INLINE static V product_plus(V a, V b, V c) { return canonical(fused(a, b, c)); }

  static void apply(const T* const* in, T* out, index_t count) {
    if constexpr (F == id::exp) apply_function_to<exp_function, V>(in[0], out, count);
    if constexpr (F == id::log) apply_function_to<log_function, V>(in[0], out, count);
    if constexpr (F == id::tanh) apply_function_to<tanh_function, V>(in[0], out, count);
    if constexpr (F == id::sigmoid) apply_function_to<sigmoid_function, V>(in[0], out, count);
    if constexpr (F == id::erf) apply_function_to<erf_function, V>(in[0], out, count);
    if constexpr (F == id::gelu) apply_activation<formulas::gelu, V>(in[0], out, count);
    if constexpr (F == id::gelu_tanh) apply_activation<formulas::gelu_tanh, V>(in[0], out, count);
    if constexpr (F == id::silu) apply_activation<formulas::silu, V>(in[0], out, count);
    if constexpr (F == id::relu) elementwise<V>(count, out, SAMEBITS_FORMULA(formulas::relu), in[0]);
    if constexpr (F == id::sqrt) elementwise<V>(count, out, SAMEBITS_FORMULA(root), in[0]);
    if constexpr (F >= id::add && F <= id::divide)
      elementwise<V>(count, out, SAMEBITS_FORMULA(arithmetic), in[0], in[1]);
    if constexpr (F == id::fma) elementwise<V>(count, out, SAMEBITS_FORMULA(product_plus), in[0], in[1], in[2]);
    if constexpr (F == id::lerp) elementwise<V>(count, out, SAMEBITS_FORMULA(formulas::lerp), in[0], in[1], in[2]);
  }

  static constexpr function_kernels<F, T> table = {apply};
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD
