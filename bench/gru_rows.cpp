#include <algorithm>

#include "comparison.hpp"
#include "ours.hpp"

namespace bench {
namespace {

task tenth_of_the_steps(gru_problem& p) { return our_gru_on(p, p.steps / 10, p.batch); }
task tenth_of_the_batch(gru_problem& p) { return our_gru_on(p, p.steps, p.batch / 10); }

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
