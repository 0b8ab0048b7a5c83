// What the Catch2 cases on the CPU share.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "support/assertions.hpp"
#include "support/contexts.hpp"
#include "support/data.hpp"

namespace test {

// Compiled in data.cpp, optimised. Under the sanitizers, making the inputs takes as long as the tests.
extern template std::vector<float> data(std::uint64_t, index_t, int);
extern template std::vector<double> data(std::uint64_t, index_t, int);

/// The folder of a public data set. If it is absent, says that the test is skipped, and returns an empty path.
std::filesystem::path public_data(const std::string& name);

/// A new folder that is removed with everything in it.
class temporary_folder {
 public:
  temporary_folder();
  temporary_folder(const temporary_folder&) = delete;
  temporary_folder& operator=(const temporary_folder&) = delete;
  ~temporary_folder();
  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

/// What `operator new` has done on this thread so far.
struct allocations {
  std::size_t count;
  std::size_t bytes;
};
allocations allocated();

/// Makes this thread's `operator new` fail once, after so many successes. Negative for never.
void fail_allocation_after(int successes);

/// How often this thread has locked a mutex, guarded an initialisation or made a thread-local object.
std::size_t locks_and_thread_locals();

}  // namespace test
