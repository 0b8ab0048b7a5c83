// What drivers may ask of the elementwise kernels.
#pragma once

#include "samebits/core/function_id.hpp"
#include "samebits/core/index.hpp"

namespace samebits::detail {

template <function_id Function, class T>
struct function_kernels {
  /// `in` has an array for each argument. `out` is one of them, or apart from them.
  void (*apply)(const T* const* in, T* out, index_t count);
};

}  // namespace samebits::detail
