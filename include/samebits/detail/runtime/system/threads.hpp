// What differs between the systems' threads: signals, forks, and objects that end with their thread.
#pragma once

#include <pthread.h>

#include <csignal>

#include "samebits/detail/base/build_name.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

/// Returns 0 or an error number. The program's signals are for its own threads, but a fault is for the one at fault.
inline int start_worker_thread(pthread_t& thread, void* (*serve)(void*), void* argument) {
#if defined(_WIN32) || defined(__wasm__)
  return pthread_create(&thread, nullptr, serve, argument);
#else
  // The new thread inherits this mask.
  sigset_t blocked;
  sigset_t before;
  sigfillset(&blocked);
  const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
  for (const int fault : faults) sigdelset(&blocked, fault);
  pthread_sigmask(SIG_BLOCK, &blocked, &before);
  const int error = pthread_create(&thread, nullptr, serve, argument);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return error;
#endif
}

/// False if there is no memory for that.
inline bool call_in_each_forked_child([[maybe_unused]] void (*handler)()) {
#if defined(_WIN32) || defined(__wasm__)
  return true;
#else
  return pthread_atfork(nullptr, nullptr, handler) == 0;
#endif
}

/// This thread's object of that type. It may be null, as when the thread is ending: destructors of static and
/// thread-local objects may still call us.
template <class Object>
Object* object_of_thread() {
#if defined(_WIN32)
  // MinGW's GCC may free a thread_local object before it calls its destructor.
  static pthread_key_t key;
  static const bool has_key = pthread_key_create(&key, [](void* own) { delete static_cast<Object*>(own); }) == 0;
  if (!has_key) return nullptr;
  if (void* const own = pthread_getspecific(key)) return static_cast<Object*>(own);
  auto* const made = new Object;
  if (pthread_setspecific(key, made) == 0) return made;
  delete made;
  return nullptr;
#else
  static thread_local bool ended = false;
  struct keeper : Object {
    ~keeper() { ended = true; }
  };
  if (ended) return nullptr;
  static thread_local keeper kept;
  return &kept;
#endif
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD
