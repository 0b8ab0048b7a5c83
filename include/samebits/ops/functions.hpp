// The driver of elementwise functions over views of any strides.
#pragma once

#include "samebits/core/fp_mode.hpp"
#include "samebits/core/views.hpp"
#include "samebits/dispatch/functions.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

template <class T>
void apply_to_run(void (*kernel)(const T*, T*, index_t), const vector_view<const T>& x, const vector_view<T>& y) {
  if (x.step() == 1 && y.step() == 1) return kernel(x.data(), y.data(), y.size());
  constexpr index_t piece = 256;
  T buffer[piece];
  for (index_t first = 0; first < y.size(); first += piece) {
    const index_t count = least(piece, y.size() - first);
    for (index_t i = 0; i < count; ++i) buffer[i] = x[first + i];
    kernel(buffer, buffer, count);
    for (index_t i = 0; i < count; ++i) y[first + i] = buffer[i];
  }
}

template <function_id Function, class T>
void run_function(isa target, const sequence_view<const T>& x, const sequence_view<T>& y) {
  if (y.empty()) return;
  const auto& kernels = kernels_for<function_kernels<Function, T>>(target);
  const fp_mode_guard mode;
  for (index_t t = 0; t < y.steps(); ++t) {
    for (index_t i = 0; i < y.batch(); ++i) {
      apply_to_run<T>(kernels.apply, {&x(t, i, 0), x.width(), x.col_step()}, {&y(t, i, 0), y.width(), y.col_step()});
    }
  }
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD
