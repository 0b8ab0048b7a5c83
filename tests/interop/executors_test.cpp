#include <atomic>
#include <iostream>

#include "support/contexts.hpp"
#include "support/harness.hpp"
#include "support/workload.hpp"

#if defined(_OPENMP)
#include <samebits/interop/openmp.hpp>
#endif
#if defined(HAS_TBB)
#include <samebits/interop/tbb.hpp>
#endif

TEST_CASE("the OpenMP executor gives the same bits, also within a parallel region") {
#if defined(_OPENMP)
  const auto expected = test::workload_digests(sb::context());
  const sb::context ctx = test::with_sizes(test::tiny_blocks, {.threads = 3, .executor = sb::openmp_executor()});
  CHECK(test::workload_digests(ctx) == expected);
  int agreeing = 0;
#pragma omp parallel for num_threads(2) reduction(+ : agreeing)
  for (int i = 0; i < 2; ++i) agreeing += test::workload_digests(ctx) == expected ? 1 : 0;
  CHECK(agreeing == 2);
#else
  std::cout << "SKIPPED: OpenMP is missing\n";
#endif
}

TEST_CASE("the oneTBB executor gives the same bits, also in an arena, and within a loop that is cancelled") {
#if defined(HAS_TBB)
  const auto expected = test::workload_digests(sb::context());
  tbb::task_arena arena(2);
  for (const sb::executor& executor : {sb::tbb_executor(), sb::tbb_executor(arena)}) {
    const sb::context ctx = test::with_sizes(test::tiny_blocks, {.threads = 3, .executor = executor});
    CHECK(test::workload_digests(ctx) == expected);
    std::atomic<int> started = 0;
    std::atomic<int> agreeing = 0;
    tbb::task_group_context group;
    tbb::parallel_for(
        0, 2,
        [&](int /*i*/) {
          ++started;
          group.cancel_group_execution();
          agreeing += test::workload_digests(ctx) == expected ? 1 : 0;
        },
        group);
    CHECK(started > 0);
    CHECK(agreeing == started);
  }
#else
  std::cout << "SKIPPED: oneTBB is missing\n";
#endif
}
