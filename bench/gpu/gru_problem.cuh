// A one-layer GRU of floats with seeded weights and inputs.
#pragma once

#include <samebits/cuda.cuh>

#include "device_array.cuh"

namespace bench {

struct gru_problem {
  int input;
  int hidden;
  int steps;
  int batch;
  device_array<float> weight_ih{3 * hidden * input, 4, -0.06F, 0.06F};
  device_array<float> weight_hh{3 * hidden * hidden, 5, -0.06F, 0.06F};
  device_array<float> biases{6 * hidden, 6, -0.06F, 0.06F};
  device_array<float> x{steps * batch * input, 7, -1, 1};
  device_array<float> state{batch * hidden};
  device_array<float> y{steps * batch * hidden};

  std::string name() const {
    using std::to_string;
    return "GRU " + to_string(input) + " to " + to_string(hidden) + ", " + to_string(steps) + " steps, batch " +
           to_string(batch);
  }

  samebits::gru_weights<float> weights() const {
    using namespace samebits;
    return {row_major(weight_ih.data(), 3 * hidden, input), row_major(weight_hh.data(), 3 * hidden, hidden),
            strided(biases.data(), 3 * hidden, 1), strided(biases.data() + 3 * hidden, 3 * hidden, 1)};
  }

  auto inputs() const { return samebits::time_major(x.data(), steps, batch, input); }
  auto outputs() const { return samebits::time_major(y.data(), steps, batch, hidden); }
  auto cleared_state() const {
    CHECKED(cudaMemsetAsync(state.data(), 0, state.bytes()));
    return samebits::time_major(state.data(), 1, batch, hidden);
  }
};

}  // namespace bench
