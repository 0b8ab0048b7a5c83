// Turning exceptions into the status of a C form.
#pragma once

#include <new>

#include "samebits/detail/runtime/memory_error.hpp"
#include "samebits/interop/status.h"

namespace samebits::detail::c_forms {

/// Keeps the message for samebits_last_error, and returns `status`.
int fail(int status, const char* message) noexcept;

/// `work` returns nothing, or a status.
template <class Work>
int guarded(Work work) noexcept {
  try {
    if constexpr (std::is_void_v<decltype(work())>) {
      work();
      return SAMEBITS_OK;
    } else {
      return work();
    }
  } catch (const argument_error& error) {
    return fail(SAMEBITS_BAD_ARGUMENT, error.what());
  } catch (const memory_error& error) {
    return fail(SAMEBITS_NO_MEMORY, error.what());
  } catch (const std::bad_alloc&) {
    return fail(SAMEBITS_NO_MEMORY, "samebits: there is not enough memory");
  } catch (const std::exception& error) {
    return fail(SAMEBITS_OTHER_ERROR, error.what());
  }
}

template <class T>
T& pointee(const char* name, T* pointer) {
  if (pointer == nullptr) refuse("c", "%s is null", name);
  return *pointer;
}

}  // namespace samebits::detail::c_forms
