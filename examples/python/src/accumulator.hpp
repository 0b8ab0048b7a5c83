// What samebits._core.Accumulator holds.
#pragma once

#include <variant>

#include "array.hpp"

namespace binding {

struct accumulator {
  std::variant<sb::gradient_accumulator<float>, sb::gradient_accumulator<double>> sums;
};

/// Null for none.
template <class T>
sb::gradient_accumulator<T>* sums_of(accumulator* given) {
  if (given == nullptr) return nullptr;
  auto* const found = std::get_if<sb::gradient_accumulator<T>>(&given->sums);
  if (found == nullptr) throw type_error("the accumulator has another dtype than the gradient");
  return found;
}

}  // namespace binding
