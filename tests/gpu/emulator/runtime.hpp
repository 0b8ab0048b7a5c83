// What tests can set and see of the emulated runtime.
#pragma once

#include <cuda_runtime.h>

#include <string>
#include <vector>

namespace emulator {

struct runtime_state {
  int devices = 1;
  int current_device = 0;
  /// Allocations start at an unmapped page, and otherwise end at one.
  bool guards_fronts = false;
  /// After so many more calls, one fails. Negative for never.
  int calls_until_failure = -1;

  /// The mangled names of the kernels that were queued.
  std::vector<std::string> launches;
  int stream_ordered_allocations = 0;
};
runtime_state& runtime();

std::size_t live_allocations();

}  // namespace emulator
