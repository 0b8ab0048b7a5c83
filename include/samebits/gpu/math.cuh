// Every elementwise operation of math.hpp, under the same name, in its form with an output:
//
//   f(ctx, x, y)      f(ctx, a, b, y)      f(ctx, a, b, c, y)
//
// As there, the inputs broadcast to a y that is a tensor_view, and arrays that are computed in float may be 16-bit.
#pragma once

#include "samebits/detail/base/mixed_types.hpp"
#include "samebits/detail/base/rounding.hpp"
#include "samebits/detail/elementwise/arguments.hpp"
#include "samebits/detail/elementwise/cuda/map_tensors.cuh"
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

template <class E, class Input>
tensor_input<E> tensor_source_of(const Input& input) {
  if constexpr (std::is_arithmetic_v<Input>) {
    return {.number = converted<computed_as<E>>(input)};
  } else {
    return {input};
  }
}

template <class Operation, class E, class... Inputs>
void apply_to_tensors(const char* call, const gpu::context& ctx, const tensor_view<E>& y, const Inputs&... inputs) {
  const tensor_input<E> sources[] = {tensor_source_of<E>(inputs)...};
  queue q = gpu_access::queue(call, ctx);
  tensor_argument(call, "y", y).require_apart();
  constexpr bool is_number[] = {std::is_arithmetic_v<Inputs>...};
  for (std::size_t i = 0; i < sizeof...(Inputs); ++i) {
    if (is_number[i]) continue;
    check_broadcast(call, Operation::inputs + i, "y", y, sources[i].view);
    q.require_on_device(Operation::inputs[i], sources[i].view);
  }
  q.require_on_device("y", y);
  map_tensors<Operation>(q, y, sources, std::index_sequence_for<Inputs...>());
}

template <class Operation, class T, class... Inputs>
void apply_operation(const char* call, const gpu::context& ctx, const tensor_view<T>& y, const Inputs&... inputs) {
  constexpr bool is_plain = real<T> && (tensor_operand<const Inputs, T> && ...);
  apply_to_tensors<Operation, std::conditional_t<is_plain, T, any_float>>(call, ctx, y, inputs...);
}

template <class Operation, class Output, class... Inputs>
  requires(!(operand_for<const Inputs, Output> && ...))
void apply_to_views(const char* call, const gpu::context& ctx, const Output& y, const Inputs&... inputs) {
  check_elementwise(call, Operation::inputs, "y", y, inputs...);
  apply_to_tensors<Operation, any_float>(call, ctx, y, inputs...);
}

template <class Operation, class Output, class... Inputs>
void apply_to_views(const char* call, const gpu::context& ctx, const Output& y, const Inputs&... inputs) {
  check_elementwise(call, Operation::inputs, "y", y, inputs...);
  const queue q = gpu_access::queue(call, ctx);
  const char* const* name = Operation::inputs;
  const auto require_input = [&]<class Input>([[maybe_unused]] const Input& input) {
    if constexpr (!std::is_arithmetic_v<Input>) q.require_on_device(*name, view_of(input));
    ++name;
  };
  (require_input(inputs), ...);
  q.require_on_device("y", y);
  map_elements<Operation>(q, as_sequence(y), source_of<value_of<Output>>(inputs)...);
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device

namespace samebits::gpu {

#define SAMEBITS_FUNCTION_OF_1(f)                                                          \
  template <class Y, detail::stored_maps_to<Y> X>                                          \
  SAMEBITS_PER_BUILD void f(const context& ctx, X&& x, Y&& y) {                            \
    detail::device::apply_to_views<detail::operations::f>(#f, ctx, detail::view_of(y), x); \
  }                                                                                        \
  template <detail::stored_number T, detail::stored_tensor_operand<T> X>                   \
  SAMEBITS_PER_BUILD void f(const context& ctx, X&& x, const tensor_view<T>& y) {          \
    detail::device::apply_operation<detail::operations::f>(#f, ctx, y, x);                 \
  }

#define SAMEBITS_FUNCTION_OF_2(f)                                                                            \
  template <class Y, detail::stored_operand_for<Y> A, detail::stored_operand_for<Y> B>                       \
  SAMEBITS_PER_BUILD void f(const context& ctx, A&& a, B&& b, Y&& y) {                                       \
    detail::device::apply_to_views<detail::operations::f>(#f, ctx, detail::view_of(y), a, b);                \
  }                                                                                                          \
  template <detail::stored_number T, detail::stored_tensor_operand<T> A, detail::stored_tensor_operand<T> B> \
  SAMEBITS_PER_BUILD void f(const context& ctx, A&& a, B&& b, const tensor_view<T>& y) {                     \
    detail::device::apply_operation<detail::operations::f>(#f, ctx, y, a, b);                                \
  }

#define SAMEBITS_FUNCTION_OF_3(f)                                                                            \
  template <class Y, detail::stored_operand_for<Y> A, detail::stored_operand_for<Y> B,                       \
            detail::stored_operand_for<Y> C>                                                                 \
  SAMEBITS_PER_BUILD void f(const context& ctx, A&& a, B&& b, C&& c, Y&& y) {                                \
    detail::device::apply_to_views<detail::operations::f>(#f, ctx, detail::view_of(y), a, b, c);             \
  }                                                                                                          \
  template <detail::stored_number T, detail::stored_tensor_operand<T> A, detail::stored_tensor_operand<T> B, \
            detail::stored_tensor_operand<T> C>                                                              \
  SAMEBITS_PER_BUILD void f(const context& ctx, A&& a, B&& b, C&& c, const tensor_view<T>& y) {              \
    detail::device::apply_operation<detail::operations::f>(#f, ctx, y, a, b, c);                             \
  }

#define SAMEBITS_GPU_CALL(f, arity) SAMEBITS_FUNCTION_OF_##arity(f) SAMEBITS_REFUSE_MIXED_TYPES(f)
SAMEBITS_EACH_OPERATION(SAMEBITS_GPU_CALL)

#undef SAMEBITS_GPU_CALL
#undef SAMEBITS_FUNCTION_OF_1
#undef SAMEBITS_FUNCTION_OF_2
#undef SAMEBITS_FUNCTION_OF_3

}  // namespace samebits::gpu
