// What the Catch2 cases share.
#pragma once

#include <catch2/catch.hpp>
#include <filesystem>
#include <string>
#include <vector>

#include "support/contexts.hpp"
#include "support/placed.hpp"

namespace sb = samebits;

namespace test {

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

/// "" if the bits are equal, and otherwise where they first differ.
std::string difference(const std::vector<std::uint32_t>& found, const std::vector<std::uint32_t>& expected);
std::string difference(const std::vector<std::uint64_t>& found, const std::vector<std::uint64_t>& expected);

/// The message of the `Error` that `call` throws.
template <class Error = sb::argument_error, class Call>
std::string error_of(Call call) {
  try {
    call();
  } catch (const Error& error) {
    return error.what();
  }
  return "nothing was thrown";
}

template <class T>
std::vector<T> filled(index_t count, T value = 0) {
  return std::vector<T>(static_cast<std::size_t>(count), value);
}

template <class T>
std::vector<T> part(const std::vector<T>& values, index_t first, index_t count) {
  return {values.begin() + first, values.begin() + first + count};
}

}  // namespace test

#define REQUIRE_SAME_BITS(found, expected) REQUIRE(test::difference(found, test::bits(expected)) == "")
#define CHECK_REFUSED(call, text) CHECK_THAT(test::error_of([&] { call; }), Catch::Contains(text))
