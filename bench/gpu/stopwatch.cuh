// Timing work on the default stream, by the device's own clock.
#pragma once

#include <algorithm>
#include <cstdio>
#include <functional>

#include "device_array.cuh"

namespace bench {

using task = std::function<void()>;

class stopwatch {
 public:
  stopwatch() {
    CHECKED(cudaEventCreate(&start_));
    CHECKED(cudaEventCreate(&stop_));
  }

  /// The mean over `calls` that follow each other without a wait.
  double microseconds(const task& work, int calls) const {
    CHECKED(cudaEventRecord(start_));
    for (int i = 0; i < calls; ++i) work();
    CHECKED(cudaEventRecord(stop_));
    CHECKED(cudaEventSynchronize(stop_));
    float milliseconds = 0;
    CHECKED(cudaEventElapsedTime(&milliseconds, start_, stop_));
    return 1000.0 * milliseconds / calls;
  }

  int calls_within(double budget_microseconds, const task& work) const {
    return std::clamp(static_cast<int>(budget_microseconds / microseconds(work, 1)), 2, 300);
  }

 private:
  cudaEvent_t start_ = nullptr;
  cudaEvent_t stop_ = nullptr;
};

/// If not, it says so.
inline bool has_device() {
  int devices = 0;
  const cudaError_t code = cudaGetDeviceCount(&devices);
  if (code != cudaSuccess) std::printf("SKIPPED: there is no usable GPU: %s\n", cudaGetErrorString(code));
  return code == cudaSuccess;
}

}  // namespace bench
