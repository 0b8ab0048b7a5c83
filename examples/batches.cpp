// GRU(256 -> 2) and then Linear(2 -> 4) on 32 samples: one by one and in batches, on every usable ISA.
// Exits with 1 if any output differs in any bit.
#include <algorithm>
#include <bit>
#include <chrono>
#include <cinttypes>
#include <cstdio>
#include <random>
#include <samebits/samebits.hpp>
#include <vector>

namespace sb = samebits;

namespace {

constexpr sb::index_t samples = 32;
constexpr sb::index_t steps = 10;
constexpr sb::index_t inputs = 256;
constexpr sb::index_t hidden = 2;
constexpr sb::index_t outputs = 4;

/// Uniform in [-scale, scale). The standard fixes the engine's numbers, but not those of its distributions.
std::vector<float> random_values(std::uint32_t seed, sb::index_t count, float scale) {
  std::mt19937 engine(seed);
  std::vector<float> values(static_cast<std::size_t>(count));
  for (float& value : values)
    value = static_cast<float>(static_cast<int>(engine() >> 8) - (1 << 23)) * 0x1p-23F * scale;
  return values;
}

sb::gru<float> make_gru() {
  const auto weight_ih = random_values(1, 3 * hidden * inputs, 0.125F);
  const auto weight_hh = random_values(2, 3 * hidden * hidden, 0.5F);
  const auto bias_ih = random_values(3, 3 * hidden, 0.5F);
  const auto bias_hh = random_values(4, 3 * hidden, 0.5F);
  return sb::gru<float>({.weight_ih = sb::row_major(weight_ih.data(), 3 * hidden, inputs),
                         .weight_hh = sb::row_major(weight_hh.data(), 3 * hidden, hidden),
                         .bias_ih = bias_ih,
                         .bias_hh = bias_hh});
}

sb::linear<float> make_head() {
  const auto weight = random_values(5, outputs * hidden, 0.5F);
  return sb::linear<float>(sb::row_major(weight.data(), outputs, hidden), random_values(6, outputs, 0.5F));
}

struct model {
  sb::gru<float> gru = make_gru();
  sb::linear<float> head = make_head();

  /// The outputs of all samples, computed `batch` samples at a time.
  std::vector<float> run(const sb::context& ctx, sb::sequence_view<const float> x, sb::index_t batch) const {
    std::vector<float> states(samples * hidden, 0.0F);
    std::vector<float> results(samples * outputs);
    for (sb::index_t first = 0; first < samples; first += batch) {
      const sb::index_t count = std::min(batch, samples - first);
      const auto h = sb::time_major(states.data(), 1, samples, hidden).slice_rows(first, count);
      gru(ctx, x.slice_rows(first, count), h);
      head(ctx, h.step(0), sb::row_major(results.data(), samples, outputs).slice_rows(first, count));
    }
    return results;
  }
};

int count_differing(const std::vector<float>& a, const std::vector<float>& b) {
  int count = 0;
  for (std::size_t i = 0; i < a.size(); ++i)
    count += std::bit_cast<std::uint32_t>(a[i]) != std::bit_cast<std::uint32_t>(b[i]) ? 1 : 0;
  return count;
}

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
  const auto data = random_values(7, samples * steps * inputs, 1.0F);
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
