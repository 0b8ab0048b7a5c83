// The elementwise operations. Those before `relu` hold a correctly rounded function.
#pragma once

namespace samebits::detail {

enum class function_id : unsigned char {
  exp,
  log,
  tanh,
  sigmoid,
  erf,
  gelu,
  gelu_tanh,
  silu,
  relu,
  sqrt,
  add,
  subtract,
  multiply,
  divide,
  fma,
  lerp
};

}  // namespace samebits::detail
