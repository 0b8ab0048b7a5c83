// A name for the including file's compiler flags.
//
// The linker keeps one copy of each inline function. If that is the copy from a file built with -mavx512f,
// a file built for older CPUs dies of an illegal instruction. So every function of the library is either
// always inlined or has this name in its symbol: by the inline namespace SAMEBITS_BUILD in `detail`, and by
// the attribute SAMEBITS_PER_BUILD in public. Types that cross between files have neither.
#pragma once

#include "samebits/detail/base/config.hpp"

#if defined(__AVX10_1__) || defined(__AVX512FP16__)
#define SAMEBITS_BUILD_VECTORS avx512fp16
#elif defined(__AVX512VBMI__)
#define SAMEBITS_BUILD_VECTORS avx512vbmi
#elif defined(__AVX512VL__) || defined(__AVX512DQ__) || defined(__AVX512BW__)
#define SAMEBITS_BUILD_VECTORS avx512vl
#elif defined(__AVX512F__)
#define SAMEBITS_BUILD_VECTORS avx512f
#elif defined(__AVX2__)
#define SAMEBITS_BUILD_VECTORS avx2
#elif defined(__AVX__)
#define SAMEBITS_BUILD_VECTORS avx
#elif defined(__SSE4_2__)
#define SAMEBITS_BUILD_VECTORS sse42
#elif defined(__SSE4_1__)
#define SAMEBITS_BUILD_VECTORS sse41
#elif defined(__SSSE3__)
#define SAMEBITS_BUILD_VECTORS ssse3
#elif defined(__SSE3__)
#define SAMEBITS_BUILD_VECTORS sse3
#elif defined(__ARM_FEATURE_SVE2)
#define SAMEBITS_BUILD_VECTORS sve2
#elif defined(__ARM_FEATURE_SVE)
#define SAMEBITS_BUILD_VECTORS sve
#elif defined(__ARM_FEATURE_ATOMICS)
#define SAMEBITS_BUILD_VECTORS armv81
#elif defined(__wasm_relaxed_simd__)
#define SAMEBITS_BUILD_VECTORS relaxed_simd
#elif defined(__wasm_simd128__)
#define SAMEBITS_BUILD_VECTORS simd128
#elif defined(__riscv_vector)
#define SAMEBITS_BUILD_VECTORS rvv
#elif defined(__VX__)
#define SAMEBITS_BUILD_VECTORS vx
#else
#define SAMEBITS_BUILD_VECTORS base
#endif

#if defined(__FMA__)
#define SAMEBITS_BUILD_FMA _fma
#else
#define SAMEBITS_BUILD_FMA
#endif

#if defined(__BMI__) || defined(__BMI2__) || defined(__LZCNT__) || defined(__riscv_zbb)
#define SAMEBITS_BUILD_BMI _bmi
#else
#define SAMEBITS_BUILD_BMI
#endif

#if defined(SAMEBITS_DISPATCH)
#define SAMEBITS_BUILD_KERNELS _dispatch
#else
#define SAMEBITS_BUILD_KERNELS
#endif

#if defined(__cpp_exceptions)
#define SAMEBITS_BUILD_ERRORS
#else
#define SAMEBITS_BUILD_ERRORS _noexcept
#endif

// A launch is of the kernels that its own file was compiled with.
#if defined(__CUDA_ARCH_LIST__)
#define SAMEBITS_JOIN_GPUS(a, b, c, d, e, f, g, h, i, j, k, l, ...) _sm##a##b##c##d##e##f##g##h##i##j##k##l
#define SAMEBITS_NAME_GPUS(...) SAMEBITS_JOIN_GPUS(__VA_ARGS__, , , , , , , , , , , , )
#define SAMEBITS_BUILD_GPUS SAMEBITS_NAME_GPUS(__CUDA_ARCH_LIST__)
#else
#define SAMEBITS_BUILD_GPUS
#endif

#define SAMEBITS_JOIN_TOKENS(a, b, c, d, e, f) build_##a##b##c##d##e##f
#define SAMEBITS_JOIN(a, b, c, d, e, f) SAMEBITS_JOIN_TOKENS(a, b, c, d, e, f)
#define SAMEBITS_QUOTE_TOKEN(token) #token
#define SAMEBITS_QUOTE(token) SAMEBITS_QUOTE_TOKEN(token)

#define SAMEBITS_BUILD                                                                                  \
  SAMEBITS_JOIN(SAMEBITS_BUILD_VECTORS, SAMEBITS_BUILD_FMA, SAMEBITS_BUILD_BMI, SAMEBITS_BUILD_KERNELS, \
                SAMEBITS_BUILD_ERRORS, SAMEBITS_BUILD_GPUS)
#define SAMEBITS_PER_BUILD __attribute__((abi_tag(SAMEBITS_QUOTE(SAMEBITS_BUILD))))

#if defined(__NVCC__)
// It sees the attribute twice on a constructor template, and warns.
#pragma nv_diag_suppress 2648
#endif
