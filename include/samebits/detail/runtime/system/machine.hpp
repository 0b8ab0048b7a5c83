// What the operating system and the processor say of the machine.
#pragma once

#include <cstdio>
#include <cstdlib>

#include "samebits/detail/base/index.hpp"

#if defined(_WIN32)
#include <pthread.h>
#else
#include <unistd.h>
#endif
#if defined(__APPLE__)
#include <sys/sysctl.h>
#endif
#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace samebits::detail::inline SAMEBITS_BUILD {

inline index_t online_cpus() {
#if defined(_WIN32)
  return greatest(pthread_num_processors_np(), 1);
#else
  return greatest(sysconf(_SC_NPROCESSORS_ONLN), 1);
#endif
}

/// In bytes: the first level for data, and the second.
struct cache_sizes {
  index_t level1;
  index_t level2;
};

#if defined(__APPLE__)
/// 0 if there is no such value. It may have 32 or 64 bits, and the low ones come first.
inline index_t darwin_value(const char* name) {
  index_t value = 0;
  std::size_t bytes = sizeof value;
  return sysctlbyname(name, &value, &bytes, nullptr, 0) == 0 ? value : 0;
}

/// Those of a performance core, where there are two kinds.
inline cache_sizes caches_from_sysctl() {
  const cache_sizes fastest = {darwin_value("hw.perflevel0.l1dcachesize"), darwin_value("hw.perflevel0.l2cachesize")};
  return fastest.level1 > 0 ? fastest : cache_sizes{darwin_value("hw.l1dcachesize"), darwin_value("hw.l2cachesize")};
}
#endif

#if defined(__x86_64__)
/// Intel lists its caches in leaf 4, and AMD has a leaf for each level.
inline cache_sizes caches_from_cpuid() {
  cache_sizes found = {};
  unsigned eax = 0;
  unsigned ebx = 0;
  unsigned ecx = 0;
  unsigned edx = 0;
  if (__get_cpuid(0x80000005, &eax, &ebx, &ecx, &edx) != 0) found.level1 = index_t{ecx >> 24} << 10;
  if (__get_cpuid(0x80000006, &eax, &ebx, &ecx, &edx) != 0) found.level2 = index_t{ecx >> 16} << 10;
  constexpr unsigned for_instructions = 2;
  for (unsigned i = 0; i < 8 && __get_cpuid_count(4, i, &eax, &ebx, &ecx, &edx) != 0 && (eax & 31) != 0; ++i) {
    const index_t bytes = index_t{(ebx >> 22) + 1} * ((ebx >> 12 & 1023) + 1) * ((ebx & 4095) + 1) * (index_t{ecx} + 1);
    const unsigned level = (eax & 31) == for_instructions ? 0 : eax >> 5 & 7;
    if (level == 1) found.level1 = bytes;
    if (level == 2) found.level2 = bytes;
  }
  return found;
}
#endif

#if defined(__linux__)
inline cache_sizes caches_from_sysfs() {
  cache_sizes found = {};
  for (int index = 0; index < 8; ++index) {
    struct line {
      char text[32];
    };
    const auto read = [index](const char* name) {
      char path[96];
      std::snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu0/cache/index%d/%s", index, name);
      line first = {};
      if (std::FILE* const file = std::fopen(path, "re")) {
        if (std::fgets(first.text, sizeof first.text, file) == nullptr) first = {};
        std::fclose(file);
      }
      return first;
    };
    if (read("type").text[0] == 'I') continue;
    const line kibibytes = read("size");
    const index_t bytes = std::strtol(kibibytes.text, nullptr, 10) << 10;
    const char level = read("level").text[0];
    if (level == '1') found.level1 = bytes;
    if (level == '2') found.level2 = bytes;
  }
  return found;
}
#endif

/// Where nothing tells, those of a modest core.
inline cache_sizes detect_caches() {
#if defined(__APPLE__)
  const cache_sizes told = caches_from_sysctl();
#elif defined(__x86_64__)
  const cache_sizes told = caches_from_cpuid();
#elif defined(__linux__)
  const cache_sizes told = caches_from_sysfs();
#else
  const cache_sizes told = {};
#endif
  return {told.level1 >= 16 << 10 ? told.level1 : 32 << 10, told.level2 >= 128 << 10 ? told.level2 : 512 << 10};
}

/// Darwin starts to save a thread's AVX-512 registers when it first uses them, so XCR0 does not list them before.
inline bool saves_avx512_on_demand() {
#if defined(__APPLE__)
  return darwin_value("hw.optional.avx512f") != 0;
#else
  return false;
#endif
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD
