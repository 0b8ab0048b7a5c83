// Copies between tensors of any layouts, which also widen and narrow.
#pragma once

#include "samebits/detail/gpu/items.cuh"
#include "samebits/detail/lanes/signs.hpp"
#include "samebits/detail/layouts/cuda/fixed_walk.cuh"
#include "samebits/detail/layouts/cuda/stored_values.cuh"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

template <class E>
struct copy_kernel : item_per_thread {
  pointer_to<E> to;
  pointer_to<const E> from;
  fixed_walk<2> axes;

  SAMEBITS_HD index_t items() const { return axes.size(); }

  SAMEBITS_DEVICE void operator()() const {
    for_each_item(items(), [&](index_t i) {
      const walk_place<2> at = axes.at(i);
      copy(from + at.offset[1], to + at.offset[0]);
    });
  }

 private:
  SAMEBITS_DEVICE static void copy(pointer_to<const E> source, pointer_to<E> target) {
    if constexpr (std::same_as<E, any_float>) {
      one_lane<float> value = {};
      with_stored_type(source, [&](const auto* stored) { value = load_widened(stored); });
      if (source.type() != storage::float32) value = canonical(value);
      with_stored_type(target, [&]<class Stored>(Stored* stored) { *stored = Stored(value.value); });
    } else {
      *target = *source;
    }
  }
};

/// The two have one shape. Between equal types that are not 16-bit, every bit stays.
template <class E>
void copy_elements(const queue& q, const tensor_in<E>& from, const tensor_out<E>& to) {
  if (to.empty()) return;
  axis_walk<2> axes;
  for (int i = 0; i < to.rank(); ++i) axes.append({to.size(i), {to.step(i), from.step(i)}});
  axes.follow(0);
  launch_items(q, copy_kernel<any_stored<E>>{{}, to.data(), from.data(), fixed_walk(axes)});
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device
