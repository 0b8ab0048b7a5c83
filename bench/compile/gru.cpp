// A file that runs a GRU.
#if defined(OWN_HEADER)
#include <samebits/gru.hpp>
#else
#include <samebits/samebits.hpp>
#endif

namespace sb = samebits;

// NOLINTNEXTLINE(misc-use-internal-linkage): the compiler would drop it.
void run(const sb::gru_weights<float>& weights, sb::sequence_view<const float> input, sb::sequence_view<float> state,
         sb::sequence_view<float> output) {
  const sb::gru<float> net(weights);
  net(input, state, output);
}
