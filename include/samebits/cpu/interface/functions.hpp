// What drivers may ask of the kernels of the elementary functions.
#pragma once

#include "samebits/core/index.hpp"

namespace samebits::detail {

enum class function_id : unsigned char { sigmoid, tanh };

template <function_id Function, class T>
struct function_kernels {
  /// `y` is `x`, or apart from it.
  void (*apply)(const T* x, T* y, index_t count);
};

}  // namespace samebits::detail
