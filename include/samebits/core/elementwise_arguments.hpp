// The checks on the arguments of elementwise operations, for any back end.
#pragma once

#include "samebits/core/checks.hpp"
#include "samebits/core/function_id.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

template <class Input, class Output>
concept operand_for = maps_to<Input, Output> || (writable<Output> && std::is_arithmetic_v<std::remove_cvref_t<Input>>);

SAMEBITS_INLINE const char* operand_name(function_id function, int place, int count) {
  return count == 1 ? "x" : place == 0 ? "a" : place == 1 ? "b" : function == function_id::lerp ? "t" : "c";
}

template <class Output, class... Inputs>
SAMEBITS_INLINE void check_elementwise(const char* call, function_id function, const Output& y,
                                       const Inputs&... inputs) {
  const argument out(call, "y", y);
  int place = 0;
  const auto check = [&]<class Input>(const Input& input) {
    [[maybe_unused]] const char* const name = operand_name(function, place++, sizeof...(Inputs));
    if constexpr (std::is_arithmetic_v<Input>) {
      out.require_apart();
    } else {
      const argument in(call, name, view_of(input));
      in.require_same_shape(out);
      out.require_apart_or_in_place(in);
    }
  };
  (check(inputs), ...);
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD
