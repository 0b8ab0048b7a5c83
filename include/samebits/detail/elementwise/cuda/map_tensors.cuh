// Elementwise operations on tensors of any axes, and of 16-bit types.
#pragma once

#include <utility>

#include "samebits/detail/elementwise/cuda/map_elements.cuh"
#include "samebits/detail/layouts/cuda/stand_in.cuh"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

/// A tensor, or else one number for every element.
template <class E>
struct tensor_input {
  tensor_view<const E> view = {nullptr, {}};
  computed_as<E> number = 0;
};

/// The inputs broadcast to `y`.
template <class Formula, class E, std::size_t... Places>
void map_tensors(queue& q, const tensor_view<E>& y, const tensor_input<E> (&inputs)[sizeof...(Places)],
                 std::index_sequence<Places...> /*places*/) {
  if (y.empty()) return;
  axis_walk<1 + sizeof...(Places)> axes;
  for (int i = 0; i < y.rank(); ++i)
    axes.append({y.size(i), {y.step(i), broadcast_step(inputs[Places].view, i, y.rank())...}});
  axes.follow(0);
  const auto along_axes = [&]<class T>(const tensor_view<T>& view, std::size_t operand) {
    // A number has no elements to copy.
    const bool is_number = view.data() == nullptr;
    return view_by_axes<T>(
        view.data(), is_number ? 1 : axes.rank(), [&](int i) { return is_number ? 0 : axes[i].size; },
        [&](int i) { return is_number ? 0 : axes[i].step[operand]; });
  };
  const axis_runs runs = {axes.rank() - 2, axes.rank() - 1};
  const stand_in<E> out(q, along_axes(y, 0), runs);
  const stand_in<const E> in[] = {{q, along_axes(inputs[Places].view, Places + 1), runs}...};
  map_elements<Formula>(q, out.sequence(),
                        elementwise_input<computed_as<E>>{in[Places].sequence(), inputs[Places].number}...);
  out.write_back();
}

/// In place, and without scratch: it takes the three longest axes at a time.
template <class Formula, class T>
void map_in_place(const queue& q, const tensor_view<T>& y) {
  if (y.empty()) return;
  axis_walk<1> inner;
  for (int i = 0; i < y.rank(); ++i) inner.append({y.size(i), {y.step(i)}});
  inner.follow(0);
  axis_walk<1> outer;
  while (inner.rank() > 3) {
    int shortest = 0;
    for (int i = 1; i < inner.rank(); ++i) shortest = inner[i].size < inner[shortest].size ? i : shortest;
    outer.append(inner.remove(shortest));
  }
  const auto cols = inner.remove(inner.rank() - 1);
  const auto rows = inner.remove(inner.rank() - 1);
  const auto planes = inner.remove(inner.rank() - 1);
  for (index_t i = 0; i < outer.size(); ++i) {
    const auto part = strided(y.data() + outer.at(i).offset[0], planes.size, rows.size, cols.size, planes.step[0],
                              rows.step[0], cols.step[0]);
    map_elements<Formula>(q, part, elementwise_input<T>{part});
  }
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device
