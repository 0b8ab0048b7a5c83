// Correctly rounded functions: the real value, rounded once. A NaN result is always the contract's NaN.
//
// Each has these forms:
//
//   T f(T x)                 f(x, y)
//   T f(ctx, T x)            f(ctx, x, y)
//
// where x and y are contiguous ranges or views of one shape, and y may be x.
#pragma once

#include "samebits/context.hpp"
#include "samebits/core/checks.hpp"
#include "samebits/ops/functions.hpp"

namespace samebits {
namespace detail::inline SAMEBITS_BUILD {

/// `Input` and `Output` are ranges or views of the same element type and rank, and `Output` is mutable.
template <class Input, class Output>
concept maps_to = readable<Input> && writable<Output> && std::same_as<value_of<Input>, value_of<Output>> &&
                  rank_of<view_type<Input>> == rank_of<view_type<Output>> && std::same_as<value_of<Output>, float>;

template <function_id Function, class Input, class Output>
void apply_function(const char* call, const context& ctx, const Input& x, const Output& y) {
  const argument in(call, "x", x);
  const argument out(call, "y", y);
  in.require_same_shape(out);
  out.require_apart_or_in_place(in);
  run_function<Function, value_of<Output>>(ctx.target(), as_sequence(x), as_sequence(y));
}

}  // namespace detail::inline SAMEBITS_BUILD

#define SAMEBITS_FUNCTION(f)                                                                         \
  template <class Input, class Output>                                                               \
    requires detail::maps_to<Input, Output>                                                          \
  SAMEBITS_PER_BUILD void f(const context& ctx, Input&& x, Output&& y) {                             \
    detail::apply_function<detail::function_id::f>(#f, ctx, detail::view_of(x), detail::view_of(y)); \
  }                                                                                                  \
  template <class Input, class Output>                                                               \
    requires detail::maps_to<Input, Output>                                                          \
  SAMEBITS_PER_BUILD void f(Input&& x, Output&& y) {                                                 \
    samebits::f(context(), x, y);                                                                    \
  }                                                                                                  \
  template <std::same_as<float> T>                                                                   \
  SAMEBITS_PER_BUILD T f(const context& ctx, T x) {                                                  \
    const auto one = time_major(&x, 1, 1, 1);                                                        \
    detail::run_function<detail::function_id::f, T>(ctx.target(), one, one);                         \
    return x;                                                                                        \
  }                                                                                                  \
  template <std::same_as<float> T>                                                                   \
  SAMEBITS_PER_BUILD T f(T x) {                                                                      \
    return samebits::f(context(), x);                                                                \
  }

/// 1 / (1 + e^-x).
SAMEBITS_FUNCTION(sigmoid)
SAMEBITS_FUNCTION(tanh)

#undef SAMEBITS_FUNCTION

}  // namespace samebits
