// The whole of one source of samebits::dispatch: every kernel, for the ISA named by SAMEBITS_PREBUILT_ISA.
#pragma once

#include "samebits/cpu/backward_kernels.hpp"
#include "samebits/cpu/column_sum_kernels.hpp"
#include "samebits/cpu/exact_product_kernels.hpp"
#include "samebits/cpu/exact_sum_kernels.hpp"
#include "samebits/cpu/function_kernels.hpp"
#include "samebits/cpu/gru_kernels.hpp"
#include "samebits/cpu/gru_tape_kernels.hpp"
#include "samebits/cpu/optimizer_kernels.hpp"
#include "samebits/cpu/ordered_sum_kernels.hpp"
#include "samebits/cpu/product_kernels.hpp"
#include "samebits/cpu/random_kernels.hpp"
#include "samebits/cpu/row_kernels.hpp"
#include "samebits/cpu/vector_kernels.hpp"
#include "samebits/dispatch/table.hpp"

// Tests put another lane type in an ISA's place.
#if !defined(SAMEBITS_PREBUILT_TARGET)
#define SAMEBITS_PREBUILT_TARGET cpu_target<isa::SAMEBITS_PREBUILT_ISA>
#endif

namespace samebits::detail {

// Constant data, so no code with this ISA's flags runs at start-up.
template <class Kernels, isa Isa>
constinit const Kernels prebuilt<Kernels, Isa>::table = implementation<Kernels, SAMEBITS_PREBUILT_TARGET>::table;

#define SAMEBITS_PREBUILD(...) template struct prebuilt<__VA_ARGS__, isa::SAMEBITS_PREBUILT_ISA>

#define SAMEBITS_PREBUILD_ALL(T)                                  \
  SAMEBITS_PREBUILD(product_kernels<T>);                          \
  SAMEBITS_PREBUILD(unpacked_product_kernels<T>);                 \
  SAMEBITS_PREBUILD(exact_product_kernels<T>);                    \
  SAMEBITS_PREBUILD(ordered_sum_kernels<T, pairwise_t>);          \
  SAMEBITS_PREBUILD(ordered_sum_kernels<T, kahan_t>);             \
  SAMEBITS_PREBUILD(exact_sum_kernels<T>);                        \
  SAMEBITS_PREBUILD(column_sum_kernels<T, pairwise_t>);           \
  SAMEBITS_PREBUILD(column_sum_kernels<T, kahan_t>);              \
  SAMEBITS_PREBUILD(column_sum_kernels<T, exact_t>);              \
  SAMEBITS_PREBUILD(vector_kernels<T>);                           \
  SAMEBITS_PREBUILD(gru_kernels<T>);                              \
  SAMEBITS_PREBUILD(random_kernels<T>);                           \
  SAMEBITS_PREBUILD(backward_kernels<T>);                         \
  SAMEBITS_PREBUILD(gru_tape_kernels<T>);                         \
  SAMEBITS_PREBUILD(optimizer_kernels<T>);                        \
  SAMEBITS_PREBUILD(row_kernels<T>);                              \
  SAMEBITS_PREBUILD(function_kernels<function_id::exp, T>);       \
  SAMEBITS_PREBUILD(function_kernels<function_id::log, T>);       \
  SAMEBITS_PREBUILD(function_kernels<function_id::tanh, T>);      \
  SAMEBITS_PREBUILD(function_kernels<function_id::sigmoid, T>);   \
  SAMEBITS_PREBUILD(function_kernels<function_id::erf, T>);       \
  SAMEBITS_PREBUILD(function_kernels<function_id::gelu, T>);      \
  SAMEBITS_PREBUILD(function_kernels<function_id::gelu_tanh, T>); \
  SAMEBITS_PREBUILD(function_kernels<function_id::silu, T>);      \
  SAMEBITS_PREBUILD(function_kernels<function_id::relu, T>);      \
  SAMEBITS_PREBUILD(function_kernels<function_id::sqrt, T>);      \
  SAMEBITS_PREBUILD(function_kernels<function_id::add, T>);       \
  SAMEBITS_PREBUILD(function_kernels<function_id::subtract, T>);  \
  SAMEBITS_PREBUILD(function_kernels<function_id::multiply, T>);  \
  SAMEBITS_PREBUILD(function_kernels<function_id::divide, T>);    \
  SAMEBITS_PREBUILD(function_kernels<function_id::fma, T>);       \
  SAMEBITS_PREBUILD(function_kernels<function_id::lerp, T>)

SAMEBITS_PREBUILD_ALL(float);
SAMEBITS_PREBUILD_ALL(double);

}  // namespace samebits::detail
