// The elementary functions over arrays.
#pragma once

#include "samebits/arith/sigmoid.hpp"
#include "samebits/arith/tanh.hpp"
#include "samebits/cpu/elementwise.hpp"
#include "samebits/cpu/interface/functions.hpp"
#include "samebits/cpu/targets.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

template <function_id Function>
using function_named = std::conditional_t<Function == function_id::sigmoid, sigmoid_function, tanh_function>;

template <function_id Function, class T, class Target>
struct implementation<function_kernels<Function, T>, Target> {
  static void apply(const T* x, T* y, index_t count) {
    elementwise<lanes_of<Target, T>>(count, y, SAMEBITS_FORMULA(function_named<Function>::apply), x);
  }

  static constexpr function_kernels<Function, T> table = {apply};
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD
