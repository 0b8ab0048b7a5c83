// Packs weights in each file that this CPU can run, and runs them in each other. Prints the one digest.
#include <cinttypes>
#include <cstdio>
#include <vector>

#include "builds/mixed/layers.hpp"

extern const part plain_part;
extern const part avx2_part;
extern const part avx512_part;

int main() {
  std::vector<const part*> parts = {&plain_part};
  if (__builtin_cpu_supports("avx2")) parts.push_back(&avx2_part);
  if (__builtin_cpu_supports("avx512vl")) parts.push_back(&avx512_part);
  std::vector<std::uint64_t> digests;
  for (const part* packer : parts) {
    alignas(layers) unsigned char storage[sizeof(layers)];
    packer->pack(storage);
    const layers* packed = std::launder(reinterpret_cast<layers*>(storage));
    for (const part* runner : parts) digests.push_back(runner->run(*packed));
    packed->~layers();
  }
  std::printf("%016" PRIx64 "\n", digests[0]);
  return digests == std::vector(digests.size(), digests[0]) ? 0 : 1;
}
