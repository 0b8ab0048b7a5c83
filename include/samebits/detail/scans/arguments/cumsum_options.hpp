// The options of cumulative sums, for any back end.
#pragma once

namespace samebits {

struct cumsum_options {
  /// Sum from the end: y[i] is then the sum of x[i] and all that follow it.
  bool reverse = false;
};

}  // namespace samebits
