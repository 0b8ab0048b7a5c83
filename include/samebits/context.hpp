// Where and how a call runs. No setting here changes a bit of any result.
#pragma once

#include <vector>

#include "samebits/core/error.hpp"
#include "samebits/core/index.hpp"
#include "samebits/core/isa.hpp"
#include "samebits/dispatch/choose.hpp"

namespace samebits {
namespace detail {

/// An ISA, or none.
struct isa_choice {
  SAMEBITS_INLINE constexpr isa_choice() {}  // NOLINT(modernize-use-equals-default): a body can be always inlined.
  SAMEBITS_INLINE constexpr isa_choice(isa chosen) : value(chosen), given(true) {}
  isa value = isa::portable;
  bool given = false;
};

}  // namespace detail

struct context_options {
  /// By default the one that the environment variable SAMEBITS_ISA names, or else the best usable one.
  detail::isa_choice target = {};
  /// At most this many threads.
  detail::any_index threads = 1;
};

/// Immutable, so threads may share one. Calls without a context use `context()`.
class context {
 public:
  /// Throws argument_error if SAMEBITS_ISA, which is read once, names no usable ISA.
  SAMEBITS_PER_BUILD SAMEBITS_INLINE context() : target_(detail::default_isa()) {}

  /// Throws argument_error if the ISA is not usable, or if `threads` is below 1.
  SAMEBITS_PER_BUILD explicit context(const context_options& options)
      : target_(options.target.given ? detail::require_usable(options.target.value, "target") : detail::default_isa()),
        threads_(options.threads) {
    if (threads_ < 1)
      detail::refuse("context", "threads is %lld, but must be at least 1", static_cast<long long>(threads_));
  }

  SAMEBITS_INLINE isa target() const { return target_; }
  SAMEBITS_INLINE index_t threads() const { return threads_; }

 private:
  isa target_;
  index_t threads_ = 1;
};

/// The ISAs that are compiled in and that this CPU supports, best first. `portable` is always there.
SAMEBITS_PER_BUILD inline std::vector<isa> usable_isas() {
  std::vector<isa> usable;
  for (const isa target : detail::all_isas) {
    if (detail::is_usable(target)) usable.push_back(target);
  }
  return usable;
}

}  // namespace samebits
