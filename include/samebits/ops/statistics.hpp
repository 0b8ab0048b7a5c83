// The drivers of mean, variance and norm2. All of them need an fp_mode_guard.
#pragma once

#include "samebits/arith/statistics.hpp"
#include "samebits/ops/sum.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

/// Calls `visit` with each piece of fma(x, scale, shift), in order.
template <class T, class Visit>
void for_each_rescaled(isa target, const vector_view<const T>& x, T scale, T shift, Visit visit) {
  const auto& kernels = kernels_for<vector_kernels<T>>(target);
  T buffer[sum_block];
  for (index_t first = 0; first < x.size(); first += sum_block) {
    const index_t count = least(sum_block, x.size() - first);
    kernels.rescale(adjacent_piece(x, first, count, buffer), scale, shift, buffer, count);
    visit(vector_view<const T>(buffer, count, 1));
  }
}

template <class Method, class T>
T mean_of(isa target, const vector_view<const T>& x) {
  if constexpr (std::same_as<Method, exact_t>) {
    exact_state<T> state = {};
    add_terms<T>(target, state, {x});
    return x.size() == 0 ? from_bits<T>(format<T>::nan) : rounded(state.sum, x.size());
  } else {
    return kernels_for<vector_kernels<T>>(target).mean(total<Method, T>(target, x), x.size());
  }
}

template <class Method, class T>
T variance_of(isa target, const vector_view<const T>& x, index_t correction) {
  const T minus_mean = from_bits<T>(to_bits(mean_of<Method>(target, x)) ^ format<T>::sign);
  sum_state<T, Method> deviations = {};
  sum_state<T, Method> squares = {};
  for_each_rescaled<T>(target, x, 1, minus_mean, [&](const vector_view<const T>& piece) {
    add_terms<T>(target, deviations, {piece});
    add_terms<T>(target, squares, {piece, &piece});
  });
  return kernels_for<vector_kernels<T>>(target).variance(value_of_sum(target, deviations),
                                                         value_of_sum(target, squares), x.size(), correction);
}

template <class Method, class T>
T norm_of(isa target, const vector_view<const T>& x) {
  T squares = total<Method, T>(target, x, x);
  const int rescaling = statistics::norm_rescaling(squares);
  if (rescaling != 0) {
    sum_state<T, Method> scaled = {};
    for_each_rescaled<T>(target, x, power_of_two<T>(rescaling), from_bits<T>(0),
                         [&](const vector_view<const T>& piece) { add_terms<T>(target, scaled, {piece, &piece}); });
    squares = value_of_sum(target, scaled);
  }
  return kernels_for<vector_kernels<T>>(target).norm(squares, rescaling);
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD
