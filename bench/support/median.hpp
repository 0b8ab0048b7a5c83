// The figure that every benchmark reports.
#pragma once

#include <algorithm>
#include <vector>

namespace bench {

/// Leaves the values sorted.
inline double median_of(std::vector<double>& values) {
  std::sort(values.begin(), values.end());
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

}  // namespace bench
