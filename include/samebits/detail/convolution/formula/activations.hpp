// The names of the functions that may end a convolution, on any back end.
#pragma once

#include "samebits/detail/elementwise/formula/operation_list.hpp"

namespace samebits {

namespace detail {

template <operation_id Id>
struct activation_tag {};

}  // namespace detail

/// The functions that may end a packed layer: each of those of one argument in math.hpp, by its name there.
namespace activation {
#define SAMEBITS_ACTIVATION(name) inline constexpr detail::activation_tag<detail::operation_id::name> name;
SAMEBITS_EACH_DERIVATIVE(SAMEBITS_ACTIVATION)
#undef SAMEBITS_ACTIVATION
}  // namespace activation

}  // namespace samebits
