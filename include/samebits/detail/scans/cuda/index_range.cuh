// The check on indices that lie on the device.
#pragma once

#include <vector>

#include "samebits/detail/gpu/items.cuh"
#include "samebits/detail/layouts/cuda/fixed_walk.cuh"
#include "samebits/detail/layouts/formula/views_by_axes.hpp"
#include "samebits/detail/scans/arguments/index_checks.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

template <class Integer>
struct index_range_kernel : item_per_thread {
  const Integer* indices;
  fixed_walk<1> axes;
  std::uint64_t bound;
  std::int64_t* has_fault;

  SAMEBITS_HD index_t items() const { return axes.size(); }

  SAMEBITS_DEVICE void operator()() const {
    for_each_item(items(), [&](index_t i) {
      if (static_cast<std::uint64_t>(as_index(indices[axes.at(i).offset[0]])) >= bound) atomic_or(has_fault, 1);
    });
  }
};

/// It waits for the stream. If there is a fault, the host's search finds it in a copy, for the error's sake.
template <class Integer, class T>
void require_in_range(queue& q, const axis_indices<Integer>& indices, const named_tensor<T>& places) {
  const tensor_view<const Integer>& view = indices.view;
  if (view.empty()) return;
  if (q.is_capturing()) refuse(q.call(), "it waits for the check of its indices, and so cannot be captured in a graph");
  axis_walk<1> axes;
  for (int i = 0; i < view.rank(); ++i) axes.append({view.step(i) == 0 ? 1 : view.size(i), {view.step(i)}});
  axes.follow(0);
  std::int64_t has_fault = 0;
  const stream_scratch flag(q, sizeof has_fault);
  q.clear(flag.data(), sizeof has_fault);
  const auto bound = static_cast<std::uint64_t>(places.view.size(indices.axis));
  launch_items(q, index_range_kernel<Integer>{{}, view.data(), fixed_walk(axes), bound, flag.data<std::int64_t>()});
  q.copy_to_host(&has_fault, flag.data(), sizeof has_fault);
  if (has_fault == 0) return;

  const tensor_argument whole(q.call(), "indices", view);
  const std::size_t before = (address_of(view.data()) - whole.place().low) / sizeof(Integer);
  std::vector<Integer> copy((whole.place().high - whole.place().low) / sizeof(Integer));
  q.copy_to_host(copy.data(), view.data() - before, std::ssize(copy) * size_of<Integer>);
  const auto on_host = shaped_like(view, copy.data() + before, [&](int i) { return view.step(i); });
  detail::require_in_range(q.call(), axis_indices<Integer>{on_host, indices.axis}, places);
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device
