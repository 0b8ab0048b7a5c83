#include <samebits/gru.hpp>

#include "comparison.hpp"

namespace bench {
namespace {

namespace sb = samebits;

task our_gru(gru_problem& p) {
  const sb::gru<float> net({.weight_ih = sb::row_major(p.weight_ih.data(), 3 * p.hidden, p.input),
                            .weight_hh = sb::row_major(p.weight_hh.data(), 3 * p.hidden, p.hidden),
                            .bias_ih = p.bias_ih,
                            .bias_hh = p.bias_hh});
  return [&p, net] {
    std::fill(p.state.begin(), p.state.end(), 0.0F);
    net(sb::time_major(p.x.data(), p.steps, p.batch, p.input), sb::time_major(p.state.data(), 1, p.batch, p.hidden),
        sb::time_major(p.out.data(), p.steps, p.batch, p.hidden));
  };
}

void add_gru_row(index_t input, index_t hidden, index_t steps, index_t batch, double least_speed) {
  const std::string work = "gru " + std::to_string(input) + " -> " + std::to_string(hidden) + ", " +
                           std::to_string(steps) + " steps, batch " + std::to_string(batch);
  compare(
      {work, speed_at_least(least_speed)},
      [=] { return std::make_shared<gru_problem>(gru_problem{input, hidden, steps, batch}); }, our_gru);
}

}  // namespace

void add_gru_rows() {
  add_gru_row(256, 2, 10, 1, 1);
  add_gru_row(256, 2, 10, 32, 1);
  add_gru_row(32, 32, 1000, 1, 0);
  add_gru_row(256, 256, 50, 1, 0);
  add_gru_row(256, 256, 50, 32, 0);
}

}  // namespace bench
