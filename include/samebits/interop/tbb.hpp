// An executor on oneTBB's threads:  context({.executor = tbb_executor()}).
#pragma once

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include "samebits/context.hpp"

namespace samebits {
namespace detail::inline SAMEBITS_BUILD {

/// Isolated, so that a waiting caller takes up none of the program's other tasks, and no cancellation drops a part.
inline void run_on_tbb(index_t count, const task& work) {
  oneapi::tbb::this_task_arena::isolate([&] {
    oneapi::tbb::task_group_context alone(oneapi::tbb::task_group_context::isolated);
    oneapi::tbb::parallel_for(index_t{0}, count, work, oneapi::tbb::simple_partitioner(), alone);
  });
}

}  // namespace detail::inline SAMEBITS_BUILD

/// In the arena of the calling thread.
SAMEBITS_PER_BUILD inline executor tbb_executor() { return detail::run_on_tbb; }

/// `arena` must outlive the contexts that use it.
SAMEBITS_PER_BUILD inline executor tbb_executor(oneapi::tbb::task_arena& arena) {
  return [&arena](index_t count, const task& work) { arena.execute([&] { detail::run_on_tbb(count, work); }); };
}

}  // namespace samebits
