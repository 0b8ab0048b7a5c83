// Integers from host memory, sent as kernel parameters. So the call does not wait, the caller's array need not
// outlive it, and a graph keeps the values.
#pragma once

#include "samebits/detail/base/integers_view.hpp"
#include "samebits/detail/gpu/queue.cuh"
#include "samebits/detail/gpu/tuning.cuh"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

/// The host reads them at once, when queued work may not yet have written managed memory.
inline void require_on_host(const queue& q, const integers_view& values, const char* name = "lengths") {
  if (values.size() > 0 && !q.is_host_memory(values.bytes()))
    refuse(q.call(), "%s is in device or managed memory, but must be in host memory", name);
}

template <class Item>
struct upload_kernel {
  static constexpr int most_threads = tuning::upload.threads;
  static constexpr int least_blocks = tuning::upload.blocks;
  /// Parameters may take 4 KB.
  static constexpr index_t capacity = 4000 / sizeof(Item);

  Item* to;
  index_t count;
  Item items[capacity];

  SAMEBITS_DEVICE void operator()() const {
    for (int i = thread_index(); i < count; i += most_threads) to[i] = items[i];
  }
};

template <class Item, class Read>
void upload(const queue& q, Item* to, index_t count, Read read) {
  using kernel = upload_kernel<Item>;
  for (index_t first = 0; first < count; first += kernel::capacity) {
    kernel piece = {to + first, least(count - first, kernel::capacity), {}};
    for (index_t i = 0; i < piece.count; ++i) piece.items[i] = read(first + i);
    q.launch(piece, {1, kernel::most_threads});
  }
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device
