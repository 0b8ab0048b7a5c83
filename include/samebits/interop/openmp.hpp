// An executor on OpenMP's threads:  context({.executor = openmp_executor()}).
#pragma once

#include "samebits/context.hpp"

#if !defined(_OPENMP)
#error "samebits/interop/openmp.hpp needs OpenMP: compile with -fopenmp"
#endif

#include <omp.h>

namespace samebits {

/// It takes no more threads than OpenMP would for a region of its own. Within a region, that is usually one.
SAMEBITS_PER_BUILD inline executor openmp_executor() {
  return [](index_t count, const task& work) {
    const auto threads = static_cast<int>(detail::least(count, omp_get_max_threads()));
#pragma omp parallel for num_threads(threads) schedule(static, 1)
    for (index_t i = 0; i < count; ++i) work(i);
  };
}

}  // namespace samebits
