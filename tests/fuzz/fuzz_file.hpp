// A fuzzer's input as a file in memory.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <samebits/io/file.hpp>
#include <string>

/// Each target defines it.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

namespace fuzz {

inline std::string file_with(const std::uint8_t* data, std::size_t size) {
  static const int file = memfd_create("input", 0);
  if (ftruncate(file, 0) != 0 || pwrite(file, data, size, 0) != static_cast<ssize_t>(size)) std::abort();
  return "/proc/self/fd/" + std::to_string(file);
}

/// A bad file may give a file_error, and nothing else.
template <class Read>
void attempt(Read read) {
  try {
    read();
  } catch (const samebits::io::file_error& error) {
    if (!std::string(error.what()).starts_with("/proc/self/fd/")) std::abort();
  }
}

}  // namespace fuzz
