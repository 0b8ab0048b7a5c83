// What only the emulated runtime can show of contexts and streams, for the library and for the Python package.
#pragma once

#include "../../examples/python/src/cuda_call.cuh"
#include "memory_cases.cuh"

namespace test {

/// Two devices, of which the thread has chosen none, and of which only the second is in use.
struct fresh_thread {
  fresh_thread() {
    emulator::runtime().devices = 2;
    emulator::runtime().devices_with_contexts = {1};
  }
  fresh_thread(const fresh_thread&) = delete;
  fresh_thread& operator=(const fresh_thread&) = delete;
  ~fresh_thread() { emulator::runtime() = {}; }

  static void require_no_trace() {
    CHECK(sb::gpu::context().device() == 0);
    CHECK(emulator::runtime().devices_with_contexts == std::set{1});
    CHECK(emulator::runtime().retained_contexts == 0);
  }
};

TEST_CASE("a graph's memory is found if CUDA answers an unknown address with an error") {
  emulator::runtime().refuses_unknown_addresses = true;
  capture_calls_on_a_graphs_memory();
  emulator::runtime() = {};
}

TEST_CASE_METHOD(fresh_thread, "freeing another device's memory creates no context on device 0") {
  const std::size_t allocations = emulator::live_allocations();
  {
    emulator::runtime().current_device = 1;
    const sb::gpu::workspace space(64);
    emulator::runtime().current_device = 0;
  }
  CHECK(emulator::live_allocations() == allocations);
  require_no_trace();
}

TEST_CASE_METHOD(fresh_thread, "a call from Python on another device creates no context on device 0") {
  for (const binding::stream_handle named : {binding::stream_handle(1), binding::stream_handle()}) {
    CHECK(binding::cuda_call(1, named).context().device() == 1);
    require_no_trace();
  }
  CHECK_THAT(error_of<sb::gpu::cuda_error>([] { binding::cuda_call(2, 1); }),
             Catch::Contains("select the arrays' device") && Catch::Contains("cudaErrorInvalidDevice"));
  for (int failures = 0;; ++failures) {
    emulator::runtime().calls_until_failure = failures;
    const std::string error = error_of<sb::gpu::cuda_error>([] { binding::cuda_call(1, 1); });
    if (std::exchange(emulator::runtime().calls_until_failure, -1) >= 0) break;
    CHECK_THAT(error, Catch::Contains("CUDA failed to"));
    require_no_trace();
  }
}

TEST_CASE("a call from Python comes between the work that writes its input and the work that reads its output") {
  const binding::stream_handle own = reinterpret_cast<std::uintptr_t>(stream());
  const binding::stream_handle unknown;
  for (const auto& [first, second] : {std::pair(own, own), {own, 1}, {0, own}, {own, unknown}, {unknown, unknown}}) {
    float values[] = {1, 2, 3};
    mirror on(whole_device);
    const auto x = on(values);
    binding::shared_stream shared;
    shared.add(first);
    shared.add(second);
    sb::gpu::add(on.ctx, x, 1, x);
    sb::gpu::add(binding::cuda_call(0, shared.get()).context(), x, x, x);
    sb::gpu::add(on.ctx, x, 10, x);
    on.fetch();
    REQUIRE_SAME_BITS(bits(std::vector(values, values + 3)), (std::vector<float>{14, 16, 18}));
  }
}

TEST_CASE("a call from Python takes its scratch from the arrays' library, and gives it back") {
  static std::vector<std::uintptr_t> asked_on;
  static int held = 0;
  static void* block = nullptr;
  static constexpr binding::scratch_source pool = {
      [](std::int64_t /*bytes*/, int /*device*/, std::uintptr_t on_stream) {
        asked_on.push_back(on_stream);
        held += block != nullptr ? 1 : 0;
        return block;
      },
      [](void* data) noexcept { held -= data == block ? 1 : 0; }};
  const auto own = reinterpret_cast<std::uintptr_t>(stream());
  float values[] = {1, 2, 6, 0};
  double room[8] = {};
  mirror on(whole_device);
  const auto x = on(values);
  CHECK_REFUSED(sb::gpu::variance(binding::cuda_call(0, own, &pool).context(), x.slice(0, 3), &x[3]),
                "the allocator gave no memory");
  block = on(room).data();
  const int from_cuda = emulator::runtime().stream_ordered_allocations;
  sb::gpu::variance(binding::cuda_call(0, own, &pool).context(), x.slice(0, 3), &x[3]);
  on.fetch();
  CHECK(bits(values[3]) == bits(sb::variance(std::span(values, 3))));
  CHECK(emulator::runtime().stream_ordered_allocations == from_cuda);
  sb::gpu::variance(binding::cuda_call(0, {}, &pool).context(), x.slice(0, 3), &x[3]);
  CHECK(emulator::runtime().stream_ordered_allocations == from_cuda + 1);
  CHECK(asked_on == std::vector{own, own});
  CHECK(held == 0);
}

TEST_CASE("a call from Python does not wait if its arrays share a stream") {
  binding::shared_stream pytorch_and_cupy;
  pytorch_and_cupy.add(0);
  pytorch_and_cupy.add(1);
  CHECK(pytorch_and_cupy.get() == 1U);
  // Waiting is an error during a capture.
  require_cuda(cudaGraphExecDestroy(captured([] {
    CHECK(binding::cuda_call(0, reinterpret_cast<std::uintptr_t>(stream())).context().stream() == stream());
    CHECK_THAT(error_of<sb::gpu::cuda_error>([] { binding::cuda_call(0, {}); }),
               Catch::Contains("no stream in common"));
  })));
}

}  // namespace test
