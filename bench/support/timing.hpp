// Timing with Google Benchmark, the repetitions of the cases that are compared shuffled together.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "support/pairing.hpp"

namespace bench {

/// The work that is timed.
using task = std::function<void()>;

struct timing {
  /// Seconds.
  double median;
  /// The distance between the quartiles, over the median.
  double spread;
  std::size_t runs = 0;
};

/// `prepare` is not timed. It runs before each repetition. The cases of a `round` run together, so that they meet the
/// same state of a machine that is shared.
void add_case(const std::string& name, std::function<task()> prepare, const std::string& round = "");

/// `flags` are Google Benchmark's, and later ones win. Throws on one that it does not know.
void set_flags(const std::vector<std::string>& flags);

/// Runs the cases that the flags select, showing progress on standard error.
std::map<std::string, timing> run_cases();

/// The product of the times of the cases `above` over that of those `below`. They take turns until the interval is
/// narrow or time is up, and get more time while it holds `target`. Up to two cases share their set-up.
paired_ratio pair_cases(const std::vector<std::string>& above, const std::vector<std::string>& below, double target);

/// Three significant digits and a unit.
std::string time_text(double seconds);
/// Two decimals.
std::string decimal_text(double value);

/// For a library with several ways to do some work: the one that is fastest in a short trial.
task fastest_of(const std::vector<task>& ways);

}  // namespace bench
