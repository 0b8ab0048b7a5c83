// Release 0.1's interop/. Its record was made with that release's headers.
#pragma once

#include <samebits/interop/openmp.hpp>
#include <samebits/interop/tbb.hpp>

#include "compatibility/transcript.hpp"

namespace test::compatibility::release_0_1 {

inline void executors(transcript& record) {
  const auto x = data<float>(1, 1000000);
  oneapi::tbb::task_arena arena(2);
  NOTE(sb::sum(sb::context({.executor = sb::openmp_executor()}), x));
  NOTE(sb::sum(sb::context({.executor = sb::tbb_executor()}), x));
  NOTE(sb::sum(sb::context({.threads = 2, .executor = sb::tbb_executor(arena)}), x));
}

}  // namespace test::compatibility::release_0_1
