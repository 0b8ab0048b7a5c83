// What the library requires of the compiler, and the attributes that it uses.
#pragma once

#include <cfloat>

#if !defined(__GNUC__)
#error \
    "samebits needs the inline assembly of GCC or Clang to keep the optimiser off its arithmetic: on Windows use either for MinGW, and not MSVC or clang-cl"
#endif
#if __cplusplus < 202002L
#error "samebits needs C++20: compile with -std=c++20"
#endif
#if defined(__i386__) || (defined(FLT_EVAL_METHOD) && (FLT_EVAL_METHOD == 1 || FLT_EVAL_METHOD == 2 || \
                                                       (FLT_EVAL_METHOD == -1 && !defined(__clang__))))
#error \
    "samebits cannot keep its contract where arithmetic has excess precision, as on the x87: compile for x86-64, with SSE2"
#endif

#if defined(__CUDACC__)
#define SAMEBITS_HOST_DEVICE __host__ __device__
#else
#define SAMEBITS_HOST_DEVICE
#endif

// Inlined even at -O0, so it leaves no symbol for the linker to merge (see build_name.hpp).
#define SAMEBITS_INLINE inline __attribute__((always_inline))
#if defined(__OPTIMIZE__) || defined(__CUDACC__)
#define SAMEBITS_HD SAMEBITS_HOST_DEVICE SAMEBITS_INLINE
#else
// Unoptimised, each temporary of an inlined formula has a place of its own, and one frame could take over 128 KiB.
#define SAMEBITS_HD SAMEBITS_PER_BUILD inline
#endif
#define SAMEBITS_INLINE_LAMBDA __attribute__((always_inline))
#define SAMEBITS_COLD __attribute__((noinline, cold))

#define SAMEBITS_PRAGMA(text) _Pragma(#text)

// For rare arithmetic. On a device, a kernel has to reserve the registers of all that it can call.
#if defined(__CUDA_ARCH__)
#define SAMEBITS_RARE __host__ __device__ __attribute__((noinline))
#define SAMEBITS_ROLLED SAMEBITS_PRAGMA(unroll 1)
#else
#define SAMEBITS_RARE SAMEBITS_HOST_DEVICE
#define SAMEBITS_ROLLED
#endif

// Before a template for host and device, whose argument may be a function for one of them.
#if defined(__NVCC__)
#define SAMEBITS_EITHER_SIDE SAMEBITS_PRAGMA(nv_exec_check_disable)
#else
#define SAMEBITS_EITHER_SIDE
#endif

#if defined(__CUDA_ARCH__) || defined(__clang__)
#define SAMEBITS_UNROLL_BY(count) SAMEBITS_PRAGMA(unroll count)
#define SAMEBITS_UNROLL SAMEBITS_PRAGMA(unroll)
#elif defined(__CUDACC__)
#define SAMEBITS_UNROLL_BY(count)
#define SAMEBITS_UNROLL
#else
#define SAMEBITS_UNROLL_BY(count) SAMEBITS_PRAGMA(GCC unroll count)
// For loops of a constant length over arrays that must live in registers.
#define SAMEBITS_UNROLL SAMEBITS_PRAGMA(GCC unroll 32)
#endif
