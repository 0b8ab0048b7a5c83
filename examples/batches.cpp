// GRU(256 -> 2) and then Linear(2 -> 4) on 32 samples: one by one and in batches, on every usable ISA.
// Exits with 1 if any output differs in any bit.
#include <algorithm>
#include <chrono>
#include <cinttypes>
#include <cstdio>

#include "small_model.hpp"

namespace {

using namespace small_model;

template <class Work>
double median_microseconds(Work work) {
  std::vector<double> times(31);
  for (double& time : times) {
    const auto start = std::chrono::steady_clock::now();
    work();
    time = std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

int compare_batches() {
  const model net;
  const auto data = input_values();
  const auto x = sb::batch_major(data.data(), samples, steps, inputs);
  const sb::context usual;
  const std::vector<float> expected = net.run(usual, x, 1);

  std::printf("GRU(256 -> 2) over 10 steps, then Linear(2 -> 4), on 32 samples.\n");
  std::printf("Each line compares its %zu outputs with those computed one by one on %s.\n\n", expected.size(),
              sb::name(usual.target()));
  std::printf("%-9s %5s %10s  %-16s %12s\n", "ISA", "batch", "differing", "digest", "microseconds");
  int total = 0;
  for (const sb::isa target : sb::usable_isas()) {
    const sb::context ctx({.target = target});
    for (const int batch : {1, 2, 7, 32}) {
      std::vector<float> results;
      const double time = median_microseconds([&] { results = net.run(ctx, x, batch); });
      const int differing = count_differing(results, expected);
      std::printf("%-9s %5d %10d  %016" PRIx64 " %12.1f\n", sb::name(target), batch, differing, sb::digest(results),
                  time);
      total += differing;
    }
  }
  std::printf("\n%d differing outputs\n", total);
  return total == 0 ? 0 : 1;
}

}  // namespace

int main(int argc, char** /*argv*/) try {
  if (argc == 1) return compare_batches();
  std::fprintf(stderr, "usage: examples/run batches\n");
  return 2;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
