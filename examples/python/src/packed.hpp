// A layer with packed weights, of either type.
#pragma once

#include <variant>

#include "array.hpp"

namespace binding {

template <template <class> class Layer>
struct packed {
  template <class T>
  const Layer<T>& as() const {
    if (!std::holds_alternative<Layer<T>>(layer)) throw type_error("x has another dtype than the packed weights");
    return std::get<Layer<T>>(layer);
  }

  std::variant<Layer<float>, Layer<double>> layer;
};

struct packed_16_bits {
  std::variant<sb::linear<sb::bfloat16>, sb::linear<sb::float16>> layer;
};

}  // namespace binding
