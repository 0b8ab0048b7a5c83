// Inputs for benchmarks, aligned alike for every library.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <new>
#include <random>
#include <vector>

namespace bench {

using index_t = std::int64_t;

template <class T>
struct line_allocator {
  using value_type = T;
  line_allocator() = default;
  template <class U>
  line_allocator(const line_allocator<U>& /*other*/) {}
  T* allocate(std::size_t count) { return static_cast<T*>(::operator new(count * sizeof(T), std::align_val_t{64})); }
  void deallocate(T* memory, std::size_t /*count*/) { ::operator delete(memory, std::align_val_t{64}); }
  bool operator==(const line_allocator& /*other*/) const { return true; }
};

template <class T>
using buffer = std::vector<T, line_allocator<T>>;

template <class T>
buffer<T> zeros(index_t count) {
  return buffer<T>(static_cast<std::size_t>(count));
}

template <class T>
buffer<T> normal(std::uint64_t seed, index_t count, double deviation = 1) {
  // Kept, since drawing them again would take longer than most timings.
  struct stream {
    std::mt19937_64 engine;
    std::normal_distribution<double> distribution;
    std::vector<T> drawn;
  };
  static std::map<std::uint64_t, stream> streams;
  stream& own = streams.try_emplace(seed, stream{std::mt19937_64(seed), {}, {}}).first->second;
  while (std::ssize(own.drawn) < count) own.drawn.push_back(static_cast<T>(own.distribution(own.engine)));
  buffer<T> values(own.drawn.begin(), own.drawn.begin() + count);
  for (T& value : values) value *= static_cast<T>(deviation);
  return values;
}

}  // namespace bench
