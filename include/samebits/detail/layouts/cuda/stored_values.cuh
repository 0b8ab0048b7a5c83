// Reading elements that may be 16-bit.
#pragma once

#include "samebits/detail/gpu/primitives.cuh"
#include "samebits/detail/lanes/one_lane.hpp"
#include "samebits/detail/storage/any_float.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

/// The elements of a kernel that serves every type that is computed as `T`.
template <class T>
using any_stored = std::conditional_t<std::same_as<T, float>, any_float, T>;

/// A NaN stays some NaN.
template <number_format Stored>
SAMEBITS_DEVICE one_lane<computed_as<Stored>> load_widened(const Stored* from) {
  if constexpr (std::same_as<Stored, float16>) {
    return {float_of_half(from->bits)};
  } else {
    return {widened(*from)};
  }
}

/// Calls `visit` with a pointer of the elements' own type, so that a loop in it does not branch on the type.
template <class Element, class Visit>
SAMEBITS_DEVICE void with_stored_type(const any_pointer<Element>& data, Visit visit) {
  if (data.type() == storage::float32) {
    visit(data.template as<float>());
  } else if (data.type() == storage::bfloat16) {
    visit(data.template as<bfloat16>());
  } else {
    visit(data.template as<float16>());
  }
}
template <class T, class Visit>
SAMEBITS_DEVICE void with_stored_type(T* data, Visit visit) {
  visit(data);
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device
