// How errors leave the library.
#pragma once

#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>

#include "samebits/detail/base/build_name.hpp"

// MinGW has two dialects of printf, and says which is in use.
#if defined(__MINGW_PRINTF_FORMAT)
#define SAMEBITS_PRINTF __MINGW_PRINTF_FORMAT
#else
#define SAMEBITS_PRINTF printf
#endif

namespace samebits {

/// A call was refused, and wrote nothing.
class argument_error : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

/// A call could not get its threads. Like std::bad_alloc, it comes before anything is written, except in
/// a call that adds to a gradient_accumulator.
class resource_error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

namespace detail::inline SAMEBITS_BUILD {

/// Throws `Error`. Without exceptions, passes the message to SAMEBITS_ERROR_HANDLER, or prints it, and aborts.
template <class Error, class... Details>
[[noreturn]] SAMEBITS_COLD void report(const char* message, [[maybe_unused]] Details... details) {
#if defined(__cpp_exceptions)
  throw Error(message, details...);
#else
#if defined(SAMEBITS_ERROR_HANDLER)
  SAMEBITS_ERROR_HANDLER(message);
#else
  std::fprintf(stderr, "%s\n", message);
#endif
  std::abort();
#endif
}

/// Reports an argument_error that reads "samebits::CALL: " and then as printf would print.
// NOLINTNEXTLINE(modernize-avoid-variadic-functions): the compiler checks the pattern, and compiles this once.
[[noreturn]] SAMEBITS_COLD __attribute__((format(SAMEBITS_PRINTF, 2, 3))) inline void refuse(const char* call,
                                                                                             const char* pattern, ...) {
  char cause[448];
  std::va_list values;
  va_start(values, pattern);
  std::vsnprintf(cause, sizeof cause, pattern, values);
  va_end(values);
  char message[512];
  std::snprintf(message, sizeof message, "samebits::%s: %s", call, cause);
  report<argument_error>(message);
}

}  // namespace detail::inline SAMEBITS_BUILD
}  // namespace samebits
