// The cases, on a device. They are one file, so that each kernel is compiled once.
#define CATCH_CONFIG_EXTERNAL_INTERFACES
#include "bits_cases.cuh"
#include "habits_cases.cuh"
#include "image_cases.cuh"
#include "memory_cases.cuh"
#include "plan_cases.cuh"
#include "refusal_cases.cuh"
#include "release_cases.cuh"
#include "sequence_cases.cuh"
#include "tensor_cases.cuh"

namespace {

struct device_finder : Catch::TestEventListenerBase {
  using TestEventListenerBase::TestEventListenerBase;

  void testRunStarting(const Catch::TestRunInfo& /*run*/) override {
    try {
      cudaDeviceProp properties = {};
      test::require_cuda(cudaGetDeviceProperties(&properties, sb::gpu::context().device()));
      std::printf("device: %s\n", properties.name);
    } catch (const sb::gpu::cuda_error& error) {
      const bool absent = error.code() == cudaErrorNoDevice || error.code() == cudaErrorInsufficientDriver;
      std::printf("%s: %s\n", absent ? "SKIPPED" : "FAILED", error.what());
      std::exit(absent ? 0 : 1);
    }
  }
};

}  // namespace

CATCH_REGISTER_LISTENER(device_finder)
