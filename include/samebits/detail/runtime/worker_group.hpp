// Worker threads, and the jobs that callers post for them.
//
// A caller works on its own job, and takes every part that no worker has claimed. So it never waits for a worker to
// become free, and concurrent or nested calls cannot deadlock.
#pragma once

#include "samebits/detail/runtime/executor.hpp"
#include "samebits/detail/runtime/system/locks.hpp"
#include "samebits/detail/runtime/system/threads.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

/// No call uses more, whatever its context allows.
inline constexpr index_t most_threads = 256;

/// The workers of one pool in one process.
class worker_group {
 public:
  worker_group() = default;
  worker_group(const worker_group&) = delete;
  worker_group& operator=(const worker_group&) = delete;

  /// Ends the workers. A forked child must not: it has none of them, and the mutex may be held.
  void stop() {
    {
      const lock held(mutex_);
      stopping_ = true;
      pthread_cond_broadcast(&has_work_);
    }
    __atomic_add_fetch(&news_, 1, __ATOMIC_RELAXED);
    for (index_t i = 0; i < started_; ++i) pthread_join(workers_[i], nullptr);
    pthread_cond_destroy(&has_work_);
    pthread_cond_destroy(&job_ended_);
    pthread_mutex_destroy(&mutex_);
  }

  /// Returns 0, or the error of the thread that did not start.
  int start(index_t count) {
    if (__atomic_load_n(&started_, __ATOMIC_RELAXED) >= count) return 0;
    const lock held(mutex_);
    int error = 0;
    while (started_ < count && (error = start_worker_thread(workers_[started_], serve, this)) == 0)
      __atomic_add_fetch(&started_, 1, __ATOMIC_RELAXED);
    return error;
  }

  void run(index_t count, const task& work) {
    job own = {work, count, 0, count, nullptr};
    {
      lock held(mutex_);
      own.next = jobs_;
      jobs_ = &own;
      for (index_t i = least(count - 1, sleepers_); i > 0; --i) pthread_cond_signal(&has_work_);
      __atomic_add_fetch(&news_, 1, __ATOMIC_RELAXED);
      while (own.claimed < count) do_a_part(held, own);
    }
    const auto ended = [&] { return __atomic_load_n(&own.unfinished, __ATOMIC_ACQUIRE) == 0; };
    if (spin_until(ended)) return;
    lock held(mutex_);
    while (!ended()) held.wait(job_ended_);
  }

 private:
  /// On its caller's stack, and in the list while it has unclaimed parts.
  struct job {
    task work;
    index_t count;
    index_t claimed;
    index_t unfinished;
    job* next;
  };

  void do_a_part(lock& held, job& chosen) {
    const index_t part = chosen.claimed++;
    if (chosen.claimed == chosen.count) {
      job** link = &jobs_;
      while (*link != &chosen) link = &(*link)->next;
      *link = chosen.next;
    }
    held.while_released([&] { chosen.work(part); });
    // From here on the job may be gone.
    if (__atomic_sub_fetch(&chosen.unfinished, 1, __ATOMIC_RELEASE) == 0) pthread_cond_broadcast(&job_ended_);
  }

  static void* serve(void* self) {
    static_cast<worker_group*>(self)->serve();
    return nullptr;
  }

  void serve() {
    lock held(mutex_);
    while (!stopping_) {
      if (jobs_ != nullptr) {
        do_a_part(held, *jobs_);
        continue;
      }
      const unsigned seen = __atomic_load_n(&news_, __ATOMIC_RELAXED);
      bool heard = false;
      held.while_released(
          [&] { heard = spin_until([&] { return __atomic_load_n(&news_, __ATOMIC_RELAXED) != seen; }); });
      if (heard || jobs_ != nullptr || stopping_) continue;
      ++sleepers_;
      held.wait(has_work_);
      --sleepers_;
    }
  }

  pthread_mutex_t mutex_ = PTHREAD_MUTEX_INITIALIZER;
  pthread_cond_t has_work_ = PTHREAD_COND_INITIALIZER;
  pthread_cond_t job_ended_ = PTHREAD_COND_INITIALIZER;
  job* jobs_ = nullptr;
  index_t sleepers_ = 0;
  bool stopping_ = false;
  /// Changes when there is something for a polling worker to look at.
  unsigned news_ = 0;
  index_t started_ = 0;
  pthread_t workers_[most_threads] = {};
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD
