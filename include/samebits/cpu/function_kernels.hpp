// The elementwise operations over arrays.
#pragma once

#include "samebits/arith/elementwise.hpp"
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
  using formula = formulas::formula_of<F>;

  static void apply(const T* const* in, T* out, index_t count) {
    if constexpr (formulas::activation<formula>) {
      apply_activation<formula, V>(in[0], out, count);
    } else if constexpr (F < function_id::relu) {
      apply_function_to<formula, V>(in[0], out, count);
    } else if constexpr (F < function_id::add) {
      elementwise<V>(count, out, SAMEBITS_FORMULA(formula::apply), in[0]);
    } else if constexpr (F < function_id::fma) {
      elementwise<V>(count, out, SAMEBITS_FORMULA(formula::apply), in[0], in[1]);
    } else {
      elementwise<V>(count, out, SAMEBITS_FORMULA(formula::apply), in[0], in[1], in[2]);
    }
  }

  static constexpr function_kernels<F, T> table = {apply};
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD
