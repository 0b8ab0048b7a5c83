// Compiled once for each set of flags, with PART as its name.
#include "builds/mixed/layers.hpp"

namespace {

namespace sb = samebits;
constexpr sb::index_t size = 21;
constexpr sb::index_t steps = 3;

struct numbers {
  float at[3 * size * size];
  explicit numbers(unsigned seed) {
    for (float& value : at) value = static_cast<float>((seed = seed * 1664525 + 1013904223) >> 8) * 0x1p-24F - 0.5F;
  }
};

void pack(void* where) {
  const numbers w(1);
  const auto all = sb::row_major(w.at, 3 * size, size);
  new (where) layers{sb::context({.threads = 2}), sb::linear<float>(all.slice_rows(1, size), all.row(0)),
                     sb::gru<float>({.weight_ih = all, .weight_hh = all, .bias_ih = all.col(2)})};
}

std::uint64_t run(const layers& packed) {
  const numbers x(2);
  numbers h(3);
  numbers y(4);
  const auto state = sb::time_major(h.at, 1, size, size);
  const auto out = sb::time_major(y.at, steps, size, size);
  packed.net(packed.ctx, sb::time_major(x.at, steps, size, size), state, out);
  packed.head(packed.ctx, state.step(0), out.step(0));
  sb::gemm(packed.ctx, out.step(0), sb::transposed(out.step(1)), out.step(2), {.beta = 1});
  sb::tanh(packed.ctx, out.step(1), out.step(1));
  sb::gemm(packed.ctx, out.step(2), out.step(1), out.step(0), sb::exact);
  sb::col_sums(packed.ctx, out.step(0), out.step(1).row(0), sb::kahan);
  out(2, 0, 0) = sb::variance(packed.ctx, x.at, sb::exact);
  return sb::digest(out);
}

}  // namespace

extern const part PART = {pack, run};
