// A file that runs a GRU.
#include <samebits/samebits.hpp>

namespace sb = samebits;

void run(const sb::gru_weights<float>& weights, sb::sequence_view<const float> input, sb::sequence_view<float> state,
         sb::sequence_view<float> output) {
  const sb::gru<float> net(weights);
  net(input, state, output);
}
