// The backward passes of the activations and of softmax: dx from dy, the gradient of the result.
//
//   f_backward(x, dy, dx)      relu, gelu, gelu_tanh and silu take the forward pass's input
//   f_backward(y, dy, dx)      tanh, sigmoid, softmax and log_softmax take its result
//
// The three are contiguous ranges or views of one shape, and dx may be one of the others. Each form may have a context
// first.
#pragma once

#include "samebits/context.hpp"
#include "samebits/core/checks.hpp"
#include "samebits/ops/backward_rows.hpp"
#include "samebits/ops/functions.hpp"

namespace samebits {
namespace detail::inline SAMEBITS_BUILD {

template <class T, class Forward, class Dy, class Dx>
void apply_backward(const char* call, const char* name, const context& ctx,
                    array_kernel<T> backward_kernels<T>::* operation, const Forward& forward, const Dy& dy,
                    const Dx& dx) {
  const argument out(call, "dx", dx);
  for (const argument& in : {argument(call, name, forward), argument(call, "dy", dy)}) {
    in.require_same_shape(out);
    out.require_apart_or_in_place(in);
  }
  const array_kernel<T> kernel = kernels_for<backward_kernels<T>>(ctx.target()).*operation;
  const sequence_view<const T> a = as_sequence(forward);
  const sequence_view<const T> b = as_sequence(dy);
  if (operation != &backward_kernels<T>::softmax && operation != &backward_kernels<T>::log_softmax)
    return run_elementwise<T>(ctx, kernel, tuning::function_cost, as_sequence(dx), a, b);
  for_each_row_pair<T>(ctx, a, b, as_sequence(dx), [&](index_t /*row*/, const T* first, const T* second, T* result) {
    const T* const both[] = {first, second};
    kernel(both, result, a.width());
  });
}

}  // namespace detail::inline SAMEBITS_BUILD

#define SAMEBITS_BACKWARD(f, x)                                                                             \
  template <class Dx, detail::maps_to<Dx> X, detail::maps_to<Dx> Dy>                                        \
  SAMEBITS_PER_BUILD void f##_backward(const context& ctx, X&& x, Dy&& dy, Dx&& dx) {                       \
    using T = detail::value_of<Dx>;                                                                         \
    detail::apply_backward<T>(#f "_backward", #x, ctx, &detail::backward_kernels<T>::f, detail::view_of(x), \
                              detail::view_of(dy), detail::view_of(dx));                                    \
  }                                                                                                         \
  template <class Dx, detail::maps_to<Dx> X, detail::maps_to<Dx> Dy>                                        \
  SAMEBITS_PER_BUILD void f##_backward(X&& x, Dy&& dy, Dx&& dx) {                                           \
    samebits::f##_backward(context(), x, dy, dx);                                                           \
  }

SAMEBITS_BACKWARD(tanh, y)
SAMEBITS_BACKWARD(sigmoid, y)
SAMEBITS_BACKWARD(relu, x)
SAMEBITS_BACKWARD(gelu, x)
SAMEBITS_BACKWARD(gelu_tanh, x)
SAMEBITS_BACKWARD(silu, x)
SAMEBITS_BACKWARD(softmax, y)
SAMEBITS_BACKWARD(log_softmax, y)

#undef SAMEBITS_BACKWARD

}  // namespace samebits
