// Running out of memory, with a message.
#pragma once

#include <new>

#include "samebits/detail/base/error.hpp"

namespace samebits {

/// A std::bad_alloc that says what was needed.
class memory_error : public std::bad_alloc {
 public:
  explicit memory_error(const char* message) { std::snprintf(message_, sizeof message_, "%s", message); }
  const char* what() const noexcept override { return message_; }

 private:
  char message_[512];
};

namespace detail::inline SAMEBITS_BUILD {

/// As `refuse`, with a memory_error.
template <class... Values>
[[noreturn]] SAMEBITS_COLD void lack_memory(const char* call, const char* pattern, Values... values) {
  char cause[416];
  std::snprintf(cause, sizeof cause, pattern, values...);
  char message[512];
  std::snprintf(message, sizeof message, "samebits::%s: there is not enough memory: %s", call, cause);
  report<memory_error>(message);
}

}  // namespace detail::inline SAMEBITS_BUILD
}  // namespace samebits
