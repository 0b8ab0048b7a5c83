// Prints a line for each piece of work: its name, its least time in microseconds, and the digest of its result.
// It needs no library but the standard one, so that every platform's compiler can build it.
#include <algorithm>
#include <chrono>
#include <cinttypes>
#include <cstdio>
#include <samebits/digest.hpp>
#include <samebits/gemm.hpp>
#include <samebits/gru.hpp>
#include <samebits/random.hpp>
#include <vector>

namespace {

namespace sb = samebits;
using sb::index_t;

template <class T>
std::vector<T> drawn(index_t count, std::uint64_t seed) {
  std::vector<T> values(static_cast<std::size_t>(count));
  sb::random_normal({.seed = seed}, 0, values);
  for (T& value : values) value /= 16;
  return values;
}

template <class T, class Work>
void report(const char* name, const std::vector<T>& result, Work work) {
  using clock = std::chrono::steady_clock;
  auto least = clock::duration::max();
  const auto end = clock::now() + std::chrono::milliseconds(300);
  // An engine for WebAssembly optimises a function after its first calls.
  for (int runs = 0; runs < 3 || clock::now() < end; ++runs) {
    const auto start = clock::now();
    work();
    least = std::min(least, clock::now() - start);
  }
  std::printf("%s|%.1f|%016" PRIx64 "\n", name, std::chrono::duration<double, std::micro>(least).count(),
              sb::digest(result));
}

template <class T>
void product(const char* name, index_t n) {
  const auto a = drawn<T>(n * n, 1);
  const auto b = drawn<T>(n * n, 2);
  std::vector<T> c(a.size());
  report(name, c, [&] {
    sb::gemm(sb::row_major(a.data(), n, n), sb::row_major(b.data(), n, n), sb::row_major(c.data(), n, n));
  });
}

void recurrent(const char* name, index_t size, index_t steps, index_t batch) {
  const auto weights = drawn<float>(6 * size * size, 3);
  const auto x = drawn<float>(batch * steps * size, 4);
  const sb::gru<float> net({.weight_ih = sb::row_major(weights.data(), 3 * size, size),
                            .weight_hh = sb::row_major(weights.data() + 3 * size * size, 3 * size, size)});
  std::vector<float> state(static_cast<std::size_t>(batch * size));
  std::vector<float> y(x.size());
  report(name, y, [&] {
    std::ranges::fill(state, 0);
    net(sb::batch_major(x.data(), batch, steps, size), sb::time_major(state.data(), 1, batch, size),
        sb::batch_major(y.data(), batch, steps, size));
  });
}

}  // namespace

int main() {
  product<float>("gemm float 512", 512);
  product<double>("gemm double 256", 256);
  recurrent("gru 256, 50 steps, batch 32", 256, 50, 32);
  recurrent("gru 32, 1000 steps, batch 1", 32, 1000, 1);
}
