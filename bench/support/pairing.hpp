// A ratio of times from many short turns. The load on a shared machine changes little within one turn.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

namespace bench {

/// A median, and an interval that holds the true one with a chance of 95%.
struct paired_ratio {
  double median = NAN;
  double low = NAN;
  double high = NAN;
};

/// By order statistics, which assume nothing of the distribution. It needs at least 9 ratios.
inline paired_ratio interval_of(std::vector<double> ratios) {
  std::ranges::sort(ratios);
  const auto count = static_cast<double>(ratios.size());
  const auto outside = static_cast<std::size_t>((count - 1.96 * std::sqrt(count) - 1) / 2);
  return {(ratios[ratios.size() / 2] + ratios[(ratios.size() - 1) / 2]) / 2, ratios[outside],
          ratios[ratios.size() - 1 - outside]};
}

}  // namespace bench
