#include "support/harness.hpp"

#include <cstdlib>
#include <iostream>
#include <new>

namespace test {
namespace {

thread_local allocations so_far = {0, 0};
thread_local int successes_left = -1;
thread_local std::size_t runtime_calls = 0;

void* counted_allocation(std::size_t bytes, std::size_t alignment) noexcept {
  const bool fails = successes_left == 0;
  if (successes_left >= 0) --successes_left;
  if (fails) return nullptr;
  ++so_far.count;
  so_far.bytes += bytes;
  void* memory = nullptr;
  return posix_memalign(&memory, alignment, bytes) == 0 ? memory : nullptr;
}

void* or_throw(void* memory) { return memory != nullptr ? memory : throw std::bad_alloc(); }

}  // namespace

std::filesystem::path public_data(const std::string& name) {
  std::filesystem::path folder = std::filesystem::path(SAMEBITS_DATA_DIR) / name;
  if (std::filesystem::is_directory(folder)) return folder;
  std::cout << "SKIPPED: " << folder << " is absent\n";
  return {};
}

temporary_folder::temporary_folder() {
  std::string pattern = std::filesystem::temp_directory_path() / "samebits-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot make " + pattern);
  path_ = pattern;
}

temporary_folder::~temporary_folder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

allocations allocated() { return so_far; }
void fail_allocation_after(int successes) { successes_left = successes; }
std::size_t locks_and_thread_locals() { return runtime_calls; }

}  // namespace test

// The linker's --wrap sends these calls here.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
#define COUNT_CALLS(name, parameters, arguments) \
  extern "C" int __real_##name parameters;       \
  extern "C" int __wrap_##name parameters {      \
    ++test::runtime_calls;                       \
    return __real_##name arguments;              \
  }
COUNT_CALLS(pthread_mutex_lock, (void* mutex), (mutex))
COUNT_CALLS(pthread_mutex_trylock, (void* mutex), (mutex))
COUNT_CALLS(__cxa_guard_acquire, (void* guard), (guard))
COUNT_CALLS(__cxa_thread_atexit, (void* destructor, void* object, void* library), (destructor, object, library))
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

void* operator new(std::size_t bytes) {
  return test::or_throw(test::counted_allocation(bytes, alignof(std::max_align_t)));
}
void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  return test::counted_allocation(bytes, alignof(std::max_align_t));
}
void* operator new(std::size_t bytes, std::align_val_t alignment) {
  return test::or_throw(test::counted_allocation(bytes, static_cast<std::size_t>(alignment)));
}
void* operator new(std::size_t bytes, std::align_val_t alignment, const std::nothrow_t& /*tag*/) noexcept {
  return test::counted_allocation(bytes, static_cast<std::size_t>(alignment));
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }
void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/, std::align_val_t /*alignment*/) noexcept {
  std::free(memory);
}
