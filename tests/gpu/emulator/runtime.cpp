#include "runtime.hpp"

#include <algorithm>
#include <cstring>
#include <limits>
#include <map>
#include <memory>
#include <typeindex>
#include <utility>

#include "support/guarded_pages.hpp"
#include "threads.hpp"

using work_list = std::vector<std::function<void()>>;

struct emulated_graph {
  work_list work;
  std::vector<void*> allocations;
};

struct emulated_stream {
  work_list work;
  std::unique_ptr<emulated_graph> capture;
};

namespace emulator {
namespace {

// Those of an H100.
constexpr int processors = 132;
constexpr int most_shared_bytes = 227 * 1024;

struct allocation {
  std::unique_ptr<test::guarded_pages> pages;
  std::size_t bytes;
  int device;
};

std::map<const char*, allocation> allocations;
std::map<std::type_index, int> allowed_shared_bytes;
std::vector<std::unique_ptr<emulated_stream>> streams;
emulated_stream default_stream;
cudaError_t last_error = cudaSuccess;

emulated_stream& stream_of(cudaStream_t stream) { return stream == nullptr ? default_stream : *stream; }

void push(cudaStream_t stream, std::function<void()> work) {
  emulated_stream& own = stream_of(stream);
  (own.capture ? own.capture->work : own.work).push_back(std::move(work));
}

void drain(emulated_stream& stream) {
  for (const auto& work : std::exchange(stream.work, {})) work();
}

bool is_capturing() {
  return std::ranges::any_of(streams, [](const auto& stream) { return stream->capture != nullptr; });
}

/// Does `action` unless there is a reason to fail.
template <class Action>
cudaError_t attempt(Action action, cudaError_t refusal = cudaSuccess) {
  int& left = runtime().calls_until_failure;
  if (left == 0) refusal = cudaErrorLaunchFailure;
  if (left >= 0) --left;
  if (runtime().devices == 0) refusal = cudaErrorNoDevice;
  if (refusal != cudaSuccess) return last_error = refusal;
  action();
  return cudaSuccess;
}

cudaError_t refusal_to_wait() { return is_capturing() ? cudaErrorStreamCaptureUnsupported : cudaSuccess; }
cudaError_t refusal_to_allocate(std::size_t bytes) {
  return bytes >> 36 != 0 ? cudaErrorMemoryAllocation : cudaSuccess;
}

void* allocate(std::size_t bytes) {
  auto pages = std::make_unique<test::guarded_pages>(bytes);
  char* const data = runtime().guards_fronts ? pages->begin() : pages->end() - bytes;
  std::memset(data, 0xff, bytes);
  allocations[data] = {std::move(pages), bytes, runtime().current_device};
  return data;
}

void release(const void* data) { allocations.erase(static_cast<const char*>(data)); }

}  // namespace

runtime_state& runtime() {
  static runtime_state state;
  return state;
}

std::size_t live_allocations() { return allocations.size(); }

cudaError_t allow_shared_memory(const std::type_info& kernel, int bytes) {
  return attempt([&] { allowed_shared_bytes[kernel] = bytes; },
                 bytes > most_shared_bytes ? cudaErrorInvalidValue : cudaSuccess);
}

cudaError_t enqueue(const cudaLaunchConfig_t& config, const std::type_info& kernel, int most_threads,
                    std::function<void()> body) {
  const grid shape = {static_cast<int>(config.gridDim.x), static_cast<int>(config.blockDim.x), config.dynamicSmemBytes,
                      config.numAttrs == 1 && config.attrs->val.cooperative != 0};
  const bool valid = shape.blocks > 0 && shape.threads > 0 && shape.threads <= most_threads &&
                     std::cmp_less_equal(shape.shared_bytes, std::max(48 * 1024, allowed_shared_bytes[kernel]));
  return attempt(
      [&] {
        runtime().launches.emplace_back(kernel.name());
        push(config.stream, [shape, body = std::move(body)] { run_grid(shape, body); });
      },
      !valid                                           ? cudaErrorInvalidValue
      : shape.cooperative && shape.blocks > processors ? cudaErrorCooperativeLaunchTooLarge
                                                       : cudaSuccess);
}

}  // namespace emulator

using namespace emulator;

// NOLINTBEGIN(readability-identifier-naming): the names are CUDA's.
const char* cudaGetErrorName(cudaError_t code) {
  const char* const names[] = {"cudaSuccess",
                               "cudaErrorInvalidValue",
                               "cudaErrorMemoryAllocation",
                               "cudaErrorNoDevice",
                               "cudaErrorCooperativeLaunchTooLarge",
                               "cudaErrorStreamCaptureUnsupported",
                               "cudaErrorLaunchFailure"};
  return names[code];
}
const char* cudaGetErrorString(cudaError_t /*code*/) { return "an emulated error"; }
cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }

cudaError_t cudaGetDeviceCount(int* count) {
  return attempt([&] { *count = runtime().devices; });
}

cudaError_t cudaGetDevice(int* device) {
  return attempt([&] { *device = runtime().current_device; });
}

cudaError_t cudaSetDevice(int device) {
  return attempt([&] { runtime().current_device = device; });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr which, int /*device*/) {
  const int values[] = {processors, most_shared_bytes, std::numeric_limits<int>::max(), 1};
  return attempt([&] { *value = values[which]; });
}

cudaError_t cudaDeviceSynchronize() {
  return attempt(
      [] {
        drain(default_stream);
        for (const auto& stream : streams) drain(*stream);
      },
      refusal_to_wait());
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* found, const void* address) {
  return attempt([&] {
    *found = {cudaMemoryTypeUnregistered, -2};
    const auto next = allocations.upper_bound(static_cast<const char*>(address));
    if (next == allocations.begin()) return;
    const auto& [start, held] = *std::prev(next);
    if (address < start + held.bytes) *found = {cudaMemoryTypeDevice, held.device};
  });
}

cudaError_t cudaMalloc(void** data, std::size_t bytes) {
  return attempt([&] { *data = allocate(bytes); }, is_capturing() ? refusal_to_wait() : refusal_to_allocate(bytes));
}

cudaError_t cudaFree(void* data) {
  release(data);
  return cudaSuccess;
}

cudaError_t cudaMallocAsync(void** data, std::size_t bytes, cudaStream_t stream) {
  return attempt(
      [&] {
        *data = allocate(bytes);
        ++runtime().stream_ordered_allocations;
        if (stream_of(stream).capture) stream_of(stream).capture->allocations.push_back(*data);
        // A graph finds it spoiled on every run.
        push(stream, [memory = *data, bytes] { std::memset(memory, 0xff, bytes); });
      },
      refusal_to_allocate(bytes));
}

cudaError_t cudaFreeAsync(void* data, cudaStream_t stream) {
  if (!stream_of(stream).capture) push(stream, [data] { release(data); });
  return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void* data, int value, std::size_t bytes, cudaStream_t stream) {
  return attempt([&] { push(stream, [=] { std::memset(data, value, bytes); }); });
}

/// The host's memory is pageable.
cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind /*kind*/,
                            cudaStream_t stream) {
  return attempt(
      [&] {
        drain(stream_of(stream));
        std::memcpy(to, from, bytes);
      },
      refusal_to_wait());
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, int /*flags*/) {
  return attempt([&] { *stream = streams.emplace_back(std::make_unique<emulated_stream>()).get(); });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return attempt([&] { drain(stream_of(stream)); }, refusal_to_wait());
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, int /*mode*/) {
  return attempt([&] { stream->capture = std::make_unique<emulated_graph>(); });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return attempt([&] { *graph = stream->capture.release(); });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph, int /*flags*/) {
  return attempt([&] { *executable = new emulated_graph{graph->work, std::exchange(graph->allocations, {})}; });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return attempt([&] {
    for (const auto& work : executable->work) push(stream, work);
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  for (const void* const data : graph->allocations) release(data);
  delete graph;
  return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) { return cudaGraphDestroy(executable); }
// NOLINTEND(readability-identifier-naming)
