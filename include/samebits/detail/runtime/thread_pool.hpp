// The executor of a context that has threads of its own.
#pragma once

#include <cstdio>

#include "samebits/detail/base/error.hpp"
#include "samebits/detail/runtime/worker_group.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

/// Starts its workers when a call needs them, and again in the child of a fork.
class thread_pool : public executor_state {
 public:
  thread_pool() : executor_state{run_parts, reserve_workers, destroy_pool} {}

 private:
  struct generation {
    unsigned forks;
    /// Of the parent process.
    generation* earlier;
    worker_group workers;
  };

  /// How many forks lie between the process that loaded the library and this one.
  static unsigned forks() {
    static unsigned count = 0;
    static bool counting = false;
    // No guarded initialisation, which a fork could interrupt. Two handlers would merely count each fork twice.
    if (!__atomic_load_n(&counting, __ATOMIC_ACQUIRE)) {
      if (!call_in_each_forked_child([] { ++count; }))
        report<resource_error>("samebits: there is no memory to register a fork handler");
      __atomic_store_n(&counting, true, __ATOMIC_RELEASE);
    }
    return count;
  }

  static worker_group& workers_of(executor_state& self) {
    generation** const latest = &static_cast<thread_pool&>(self).latest_;
    generation* found = __atomic_load_n(latest, __ATOMIC_ACQUIRE);
    if (found != nullptr && found->forks == forks()) return found->workers;
    auto* const made = new generation{forks(), found, {}};
    if (__atomic_compare_exchange_n(latest, &found, made, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
      return made->workers;
    delete made;
    return found->workers;
  }

  static void reserve_workers(executor_state& self, index_t count) {
    const int error = workers_of(self).start(count - 1);
    if (error == 0) return;
    char message[160];
    std::snprintf(
        message, sizeof message,
        "samebits: a call could not start its %d threads (error %d): the system lacks memory, or limits their number",
        static_cast<int>(count), error);
    report<resource_error>(message);
  }

  static void run_parts(executor_state& self, index_t count, const task& work) { workers_of(self).run(count, work); }

  static void destroy_pool(executor_state& self) {
    auto& pool = static_cast<thread_pool&>(self);
    while (generation* const last = pool.latest_) {
      if (last->forks == forks()) last->workers.stop();
      pool.latest_ = last->earlier;
      delete last;
    }
    delete &pool;
  }

  generation* latest_ = nullptr;
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD
