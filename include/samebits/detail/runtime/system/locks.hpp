// Waiting for other threads. On pthreads, since the standard library's inline functions would be merged across flags.
#pragma once

#include <pthread.h>
#include <sched.h>

#include "samebits/detail/base/index.hpp"
#include "samebits/detail/runtime/tuning.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

template <class Condition>
bool spin_until(Condition holds) {
  for (int left = tuning::polls; left > 0; --left) {
    if (holds()) return true;
#if defined(__x86_64__)
    __asm__ volatile("pause");
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
  }
  return false;
}

/// For short critical sections.
class lock {
 public:
  explicit lock(pthread_mutex_t& mutex) : mutex_(mutex) { acquire(); }
  lock(const lock&) = delete;
  lock& operator=(const lock&) = delete;
  ~lock() { pthread_mutex_unlock(&mutex_); }

  void wait(pthread_cond_t& signal) { pthread_cond_wait(&signal, &mutex_); }

  template <class Work>
  void while_released(Work work) {
    pthread_mutex_unlock(&mutex_);
    work();
    acquire();
  }

 private:
  void acquire() {
    if (!spin_until([&] { return pthread_mutex_trylock(&mutex_) == 0; })) pthread_mutex_lock(&mutex_);
  }

  pthread_mutex_t& mutex_;
};

/// For critical sections of a few hundred cycles, of which there are too many to give each a mutex.
class flag_lock {
 public:
  SAMEBITS_INLINE explicit flag_lock(bool& is_held) : is_held_(is_held) {
    while (__atomic_exchange_n(&is_held_, true, __ATOMIC_ACQUIRE)) {
      if (!spin_until([&] { return !__atomic_load_n(&is_held_, __ATOMIC_RELAXED); })) sched_yield();
    }
  }
  flag_lock(const flag_lock&) = delete;
  flag_lock& operator=(const flag_lock&) = delete;
  SAMEBITS_INLINE ~flag_lock() { __atomic_store_n(&is_held_, false, __ATOMIC_RELEASE); }

 private:
  bool& is_held_;
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD
