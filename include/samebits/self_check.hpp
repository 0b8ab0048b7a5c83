// A short conformance test of the calling file's own build, on this machine.
#pragma once

#include <cstring>
#include <string>
#include <vector>

#include "samebits/detail/self_check/expected.hpp"
#include "samebits/detail/self_check/image_cases.hpp"
#include "samebits/detail/self_check/inference_cases.hpp"
#include "samebits/detail/self_check/language_cases.hpp"
#include "samebits/detail/self_check/lstm_cases.hpp"
#include "samebits/detail/self_check/scan_cases.hpp"
#include "samebits/detail/self_check/sixteen_bit_cases.hpp"
#include "samebits/detail/self_check/training_cases.hpp"
#include "samebits/version.hpp"

namespace samebits {

/// An operation whose bits are not those of the contract.
struct disagreement {
  const char* operation;
  /// "float" or "double".
  const char* type;
  isa target;
  /// Digests of its results.
  std::uint64_t found;
  std::uint64_t expected;
};

struct self_check_report {
  std::vector<isa> checked = {};
  /// Operations, times types, times ISAs.
  index_t cases = 0;
  std::vector<disagreement> disagreements = {};

  SAMEBITS_INLINE bool passed() const { return disagreements.empty(); }
  SAMEBITS_INLINE explicit operator bool() const { return passed(); }

  /// A line with the versions, the ISAs and the verdict, and one for each disagreement.
  SAMEBITS_PER_BUILD std::string text() const {
    char line[160];
    std::snprintf(line, sizeof line, "samebits %s, contract %d: %zu of %" PRId64 " cases disagree on", library_version,
                  contract_version, disagreements.size(), cases);
    std::string all = line;
    for (const isa target : checked) all.append(" ").append(name(target));
    for (const disagreement& each : disagreements) {
      std::snprintf(line, sizeof line, "\n%s in %s on %s gives %016" PRIx64 ", not %016" PRIx64, each.operation,
                    each.type, name(each.target), each.found, each.expected);
      all += line;
    }
    return all;
  }
};

namespace detail::inline SAMEBITS_BUILD::self_checks {

template <class T>
void run(const context& ctx, self_check_report& report) {
  // An elementwise operation has its digests in its own entry.
  const auto record = [&](const char* operation, std::uint64_t found,
                          const self_check_digests* own = nullptr) __attribute__((noinline)) {
    std::uint64_t wanted = own == nullptr ? 0 : sizeof(T) == 4 ? own->in_float : own->in_double;
    for (const expectation& each : expected) {
      if (std::strcmp(each.operation, operation) == 0) wanted = sizeof(T) == 4 ? each.in_float : each.in_double;
    }
    ++report.cases;
    if (found != wanted)
      report.disagreements.push_back({operation, sizeof(T) == 4 ? "float" : "double", ctx.target(), found, wanted});
  };
  check_inference<T>(ctx, record);
  check_scans<T>(ctx, record);
  check_training<T>(ctx, record);
  check_lstm<T>(ctx, record);
  check_images<T>(ctx, record);
  check_language<T>(ctx, record);
  check_storage_types<T>(ctx, record);
}

}  // namespace detail::inline SAMEBITS_BUILD::self_checks

/// Runs each operation on built-in inputs, in float and double, on every usable ISA, and in the calling thread's
/// floating-point mode. A file that calls it compiles every kernel, unless it links samebits::dispatch.
template <class Float = float, class Double = double>  // A template, so that only its callers compile it.
[[nodiscard]] SAMEBITS_PER_BUILD self_check_report self_check() {
  self_check_report report = {usable_isas()};
  for (const isa target : report.checked) {
    const context ctx({.target = target});
    detail::self_checks::run<Float>(ctx, report);
    detail::self_checks::run<Double>(ctx, report);
  }
  return report;
}

}  // namespace samebits
