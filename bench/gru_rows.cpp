#include <algorithm>

#include "comparison.hpp"
#include "ours.hpp"

namespace bench {
namespace {

/// On the first `steps` steps and `batch` rows' worth of the data.
task our_gru_on(gru_problem& p, index_t steps, index_t batch) {
  return [=, &p, net = sb::gru<float>(weights_of(p))] {
    std::fill_n(p.state.begin(), batch * p.hidden, 0.0F);
    net(sb::time_major(p.x.data(), steps, batch, p.input), sb::time_major(p.state.data(), 1, batch, p.hidden),
        sb::time_major(p.out.data(), steps, batch, p.hidden));
  };
}

task our_gru(gru_problem& p) { return our_gru_on(p, p.steps, p.batch); }
task tenth_of_the_steps(gru_problem& p) { return our_gru_on(p, p.steps / 10, p.batch); }
task tenth_of_the_batch(gru_problem& p) { return our_gru_on(p, p.steps, p.batch / 10); }

task our_cell(cell_problem& p) {
  const sb::gru_cell<float> cell(weights_of(p.layer));
  return [&p, cell, ctx = sb::context(), space = std::make_shared<sb::workspace>(cell.prepare(1))] {
    std::fill(p.out.begin(), p.out.end(), 0.0F);
    const auto x = sb::time_major(p.layer.x.data(), cell_problem::steps, 1, cell_problem::input);
    for (index_t t = 0; t < x.steps(); ++t)
      cell.step(ctx, x.step(t), sb::row_major(p.out.data(), 1, cell_problem::hidden), {.scratch = space.get()});
  };
}

void add_gru_row(index_t input, index_t hidden, index_t steps, index_t batch, target aim,
                 yardstick<gru_problem> instead = {}) {
  const std::string work = "gru " + std::to_string(input) + " -> " + std::to_string(hidden) + ", " +
                           std::to_string(steps) + " steps, batch " + std::to_string(batch);
  compare(
      {work, aim}, [=] { return std::make_shared<gru_problem>(gru_problem{input, hidden, steps, batch}); }, our_gru,
      instead);
}

}  // namespace

void add_gru_rows() {
  add_gru_row(256, 2, 10, 1, speed_at_least(5));
  add_gru_row(256, 2, 10, 32, speed_at_least(3));
  add_gru_row(32, 32, 1000, 1, speed_at_least(2.5));
  add_gru_row(256, 256, 50, 1, speed_at_least(1.5));
  add_gru_row(256, 256, 50, 32, speed_at_least(1.2));
  add_gru_row(200, 200, 50, 24, speed_at_least(1.2));
  add_gru_row(128, 320, 50, 48, speed_at_least(1.2));
  compare(
      {"gru_cell 1 -> 8, 1000 calls", speed_at_least(0.65)}, [] { return std::make_shared<cell_problem>(); }, our_cell);
  add_gru_row(256, 256, 500, 32, time_at_most(11), {"50 steps", tenth_of_the_steps});
  add_gru_row(256, 256, 50, 320, time_at_most(11), {"batch 32", tenth_of_the_batch});
}

}  // namespace bench
