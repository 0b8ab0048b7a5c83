// The elementwise operations of math.hpp, in their forms with an output.
#pragma once

#include "samebits/arith/rounding.hpp"
#include "samebits/core/elementwise_arguments.hpp"
#include "samebits/cuda/elementwise.cuh"
#include "samebits/gpu/context.cuh"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

template <class T, class Input>
elementwise_input<T> source_of(const Input& input) {
  if constexpr (std::is_arithmetic_v<Input>) {
    return {{}, converted<T>(input)};
  } else {
    return {as_sequence(view_of(input))};
  }
}

template <function_id Function, class Output, class... Inputs>
void apply_function(const char* call, const gpu::context& ctx, const Output& y, const Inputs&... inputs) {
  check_elementwise(call, Function, y, inputs...);
  const queue q = gpu_access::queue(call, ctx);
  int place = 0;
  const auto check = [&]<class Input>([[maybe_unused]] const Input& input) {
    if constexpr (!std::is_arithmetic_v<Input>)
      q.require_on_device(operand_name(Function, place, sizeof...(Inputs)), view_of(input));
    ++place;
  };
  (check(inputs), ...);
  q.require_on_device("y", y);
  map_elements<formulas::formula_of<Function>>(q, as_sequence(y), source_of<value_of<Output>>(inputs)...);
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device

namespace samebits::gpu {

#define SAMEBITS_FUNCTION(f)                                                                \
  template <class Y, detail::maps_to<Y> X>                                                  \
  SAMEBITS_PER_BUILD void f(const context& ctx, X&& x, Y&& y) {                             \
    detail::device::apply_function<detail::function_id::f>(#f, ctx, detail::view_of(y), x); \
  }

#define SAMEBITS_FUNCTION_OF_TWO(f)                                                            \
  template <class Y, detail::operand_for<Y> A, detail::operand_for<Y> B>                       \
  SAMEBITS_PER_BUILD void f(const context& ctx, A&& a, B&& b, Y&& y) {                         \
    detail::device::apply_function<detail::function_id::f>(#f, ctx, detail::view_of(y), a, b); \
  }

#define SAMEBITS_FUNCTION_OF_THREE(f)                                                              \
  template <class Y, detail::operand_for<Y> A, detail::operand_for<Y> B, detail::operand_for<Y> C> \
  SAMEBITS_PER_BUILD void f(const context& ctx, A&& a, B&& b, C&& c, Y&& y) {                      \
    detail::device::apply_function<detail::function_id::f>(#f, ctx, detail::view_of(y), a, b, c);  \
  }

SAMEBITS_FUNCTION(exp)
SAMEBITS_FUNCTION(log)
SAMEBITS_FUNCTION(tanh)
SAMEBITS_FUNCTION(sigmoid)
SAMEBITS_FUNCTION(erf)
SAMEBITS_FUNCTION(sqrt)
SAMEBITS_FUNCTION(gelu)
SAMEBITS_FUNCTION(gelu_tanh)
SAMEBITS_FUNCTION(silu)
SAMEBITS_FUNCTION(relu)
SAMEBITS_FUNCTION_OF_TWO(add)
SAMEBITS_FUNCTION_OF_TWO(subtract)
SAMEBITS_FUNCTION_OF_TWO(multiply)
SAMEBITS_FUNCTION_OF_TWO(divide)
SAMEBITS_FUNCTION_OF_THREE(fma)
SAMEBITS_FUNCTION_OF_THREE(lerp)

#undef SAMEBITS_FUNCTION
#undef SAMEBITS_FUNCTION_OF_TWO
#undef SAMEBITS_FUNCTION_OF_THREE

}  // namespace samebits::gpu
