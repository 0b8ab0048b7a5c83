// GRU(256 -> 2) and then Linear(2 -> 4), with seeded weights and 32 samples of 10 steps.
#pragma once

#include <algorithm>
#include <bit>
#include <random>
#include <samebits/digest.hpp>
#include <samebits/gru.hpp>
#include <samebits/linear.hpp>
#include <vector>

namespace sb = samebits;

namespace small_model {

inline constexpr sb::index_t samples = 32;
inline constexpr sb::index_t steps = 10;
inline constexpr sb::index_t inputs = 256;
inline constexpr sb::index_t hidden = 2;
inline constexpr sb::index_t outputs = 4;

/// Uniform in [-scale, scale). The standard fixes the engine's numbers, but not those of its distributions.
inline std::vector<float> random_values(std::uint32_t seed, sb::index_t count, float scale) {
  std::mt19937 engine(seed);
  std::vector<float> values(static_cast<std::size_t>(count));
  for (float& value : values)
    value = static_cast<float>(static_cast<int>(engine() >> 8) - (1 << 23)) * 0x1p-23F * scale;
  return values;
}

struct weights {
  std::vector<float> weight_ih = random_values(1, 3 * hidden * inputs, 0.125F);
  std::vector<float> weight_hh = random_values(2, 3 * hidden * hidden, 0.5F);
  std::vector<float> bias_ih = random_values(3, 3 * hidden, 0.5F);
  std::vector<float> bias_hh = random_values(4, 3 * hidden, 0.5F);
  std::vector<float> head_weight = random_values(5, outputs* hidden, 0.5F);
  std::vector<float> head_bias = random_values(6, outputs, 0.5F);
};

/// Batch first.
inline std::vector<float> input_values() { return random_values(7, samples * steps * inputs, 1.0F); }

inline sb::gru_weights<float> gru_views(const float* weight_ih, const float* weight_hh, const float* bias_ih,
                                        const float* bias_hh) {
  return {.weight_ih = sb::row_major(weight_ih, 3 * hidden, inputs),
          .weight_hh = sb::row_major(weight_hh, 3 * hidden, hidden),
          .bias_ih = sb::strided(bias_ih, 3 * hidden, 1),
          .bias_hh = sb::strided(bias_hh, 3 * hidden, 1)};
}

/// On the CPU.
struct model {
  weights values;
  sb::gru<float> gru{
      gru_views(values.weight_ih.data(), values.weight_hh.data(), values.bias_ih.data(), values.bias_hh.data())};
  sb::linear<float> head{sb::row_major(values.head_weight.data(), outputs, hidden), values.head_bias};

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

inline int count_differing(const std::vector<float>& a, const std::vector<float>& b) {
  int count = 0;
  for (std::size_t i = 0; i < a.size(); ++i)
    count += std::bit_cast<std::uint32_t>(a[i]) != std::bit_cast<std::uint32_t>(b[i]) ? 1 : 0;
  return count;
}

}  // namespace small_model
