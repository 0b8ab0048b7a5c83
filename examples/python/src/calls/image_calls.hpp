// What the calls on images share.
#pragma once

#include <nanobind/stl/optional.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "../import.hpp"

namespace binding {

using sizes = std::vector<index_t>;

template <class PerAxis = sb::per_axis, class Number>
PerAxis on_axes(const char* name, const std::vector<Number>& values) {
  switch (values.size()) {
    case 1: return {values[0]};
    case 2: return {values[0], values[1]};
    case 3: return {values[0], values[1], values[2]};
    default: throw std::invalid_argument(std::string(name) + " must have 1, 2 or 3 values");
  }
}

}  // namespace binding
