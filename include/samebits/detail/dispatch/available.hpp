// Which ISAs this file's own flags can compile.
#pragma once

#include "samebits/detail/base/config.hpp"
#include "samebits/detail/runtime/system/unaligned_stack.hpp"

#if defined(__CUDACC__) && !defined(SAMEBITS_DISPATCH)
#error "nvcc cannot compile the CPU kernels: link the target samebits::dispatch, which builds them apart"
#endif

#if defined(__x86_64__)
#define SAMEBITS_HAS_FMA128 1
#else
#define SAMEBITS_HAS_FMA128 0
#endif

#if defined(__x86_64__) && defined(__AVX2__)
#define SAMEBITS_HAS_AVX2 1
#else
#define SAMEBITS_HAS_AVX2 0
#endif

#if defined(__x86_64__) && defined(__AVX512F__)
#define SAMEBITS_HAS_AVX512 1
#else
#define SAMEBITS_HAS_AVX512 0
#endif

#if defined(__aarch64__) && defined(__AARCH64EL__)
#define SAMEBITS_HAS_NEON 1
#else
#define SAMEBITS_HAS_NEON 0
#endif

#if defined(__wasm_simd128__)
#define SAMEBITS_HAS_WASM128 1
#else
#define SAMEBITS_HAS_WASM128 0
#endif

#define SAMEBITS_HAS_SIMD (SAMEBITS_HAS_FMA128 || SAMEBITS_HAS_NEON || SAMEBITS_HAS_WASM128)
