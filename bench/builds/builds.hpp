// Work that is compiled with flags of its own.
#pragma once

#include "library.hpp"

namespace bench {

/// From the headers alone: for this machine's CPU, and with no -m flag.
task native_gemm(gemm_problem<float>& p);
task gemm_without_flags(gemm_problem<float>& p);
task eigen_gemm_without_flags(gemm_problem<float>& p);

/// Multiply-adds on `peak_bytes` of lanes in all, in registers and independent of each other.
void run_at_peak();
inline constexpr double peak_bytes = 12 << 20;

}  // namespace bench
