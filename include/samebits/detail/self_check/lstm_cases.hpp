// The self-check's cases of the LSTM. tests/generators/self_check.cpp has the same cases in plain loops.
#pragma once

#include "samebits/detail/self_check/values.hpp"
#include "samebits/lstm.hpp"
#include "samebits/lstm_backward.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD::self_checks {

/// 5 inputs, 9 units, and 3 rows of 3 steps, which are projected to 4 values. The cell has no projection, so that it
/// takes the fused kernel.
template <class T, class Record>
void check_lstm(const context& ctx, Record record) {
  const std::vector<T> given[] = {data<T>(20, 180), data<T>(21, 324), data<T>(22, 36), data<T>(23, 36),
                                  data<T>(24, 36)};
  const lstm_weights<T> weights = {row_major(given[0].data(), 36, 5), row_major(given[1].data(), 36, 4), given[2],
                                   given[3], row_major(given[4].data(), 4, 9)};
  const auto inputs = data<T>(25, 45);
  const auto x = time_major(inputs.data(), 3, 3, 5);
  auto h = data<T>(26, 12);
  auto c = data<T>(27, 27);
  std::vector<T> out(36);
  const lstm<T> net(weights);
  net(ctx, x, time_major(h.data(), 1, 3, 4), time_major(c.data(), 1, 3, 9), time_major(out.data(), 3, 3, 4));
  record("lstm", digest_of(out, h, c));

  h = data<T>(26, 12);
  c = data<T>(27, 27);
  lstm_tape<T> tape;
  tape.forward(ctx, x, weights, time_major(h.data(), 1, 3, 4), time_major(c.data(), 1, 3, 9));
  // The results of the forward pass serve as their own gradients.
  auto dx = inputs;
  gradient_accumulator<T> of_input(36, 5);
  gradient_accumulator<T> of_projection(4, 9, ordered{2});
  tape.backward(ctx, time_major(out.data(), 3, 3, 4), time_major(h.data(), 1, 3, 4), time_major(c.data(), 1, 3, 9),
                time_major(dx.data(), 3, 3, 5), {{.weight_ih = &of_input, .weight_hr = &of_projection}});
  record("lstm_tape", digest_of(dx, h, c, rounded_sums(of_input), rounded_sums(of_projection)));

  h = data<T>(26, 9);
  c = data<T>(27, 9);
  const lstm_cell<T> cell({weights.weight_ih, row_major(given[1].data(), 36, 9), given[2], given[3]});
  cell.step(ctx, row_major(inputs.data(), 1, 5), row_major(h.data(), 1, 9), row_major(c.data(), 1, 9));
  record("lstm_cell", digest_of(h, c));
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD::self_checks
