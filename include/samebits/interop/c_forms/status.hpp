// The whole of one source of samebits::c: the definitions of interop/status.h.
#pragma once

#include "samebits/interop/c_forms/guarded.hpp"

// NOLINTBEGIN(misc-definitions-in-headers)
namespace samebits::detail::c_forms {

thread_local char latest_failure[1024] = {};

int fail(int status, const char* message) noexcept {
  std::snprintf(latest_failure, sizeof latest_failure, "%s", message);
  return status;
}

}  // namespace samebits::detail::c_forms

const char* samebits_last_error() { return samebits::detail::c_forms::latest_failure; }
// NOLINTEND(misc-definitions-in-headers)
