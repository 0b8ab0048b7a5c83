// Compiled once for each set of flags, with NAME as the function's name.
#include <samebits/gemm.hpp>

#include "builds/builds.hpp"

bench::task bench::NAME(gemm_problem<float>& p) {
  namespace sb = samebits;
  // SAMEBITS_ISA may name an ISA that this build lacks.
  return [&p, ctx = sb::context({.target = sb::usable_isas().front()})] {
    sb::gemm(ctx, sb::row_major(p.a.data(), p.m, p.k), sb::row_major(p.b.data(), p.k, p.n),
             sb::row_major(p.out.data(), p.m, p.n));
  };
}
