// `blocked` dot products of lines that lie along k in shared memory, for recurrent layers and attention.
//
// A thread takes `Count` lines of its own times `Rows` that it shares with its neighbours.
#pragma once

#include "samebits/detail/gpu/packet.cuh"
#include "samebits/detail/gpu/warps.cuh"
#include "samebits/detail/products/formula/blocked_order.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

/// Lines to copy from. `line(i)` is the address of one, or null if it is not wanted.
template <class Line>
struct line_source {
  Line line;
  index_t step;
};

template <class Line>
SAMEBITS_DEVICE line_source<Line> lines_from(index_t step, Line line) {
  return {line, step};
}

/// An odd number of packets, so that neighbouring lines start in different banks.
template <class T>
SAMEBITS_HD constexpr index_t line_stride(index_t depth) {
  return (divide_up(depth, packet_size<T>) | 1) * packet_size<T>;
}

/// The block starts to copy `depth` values of `count` lines, from `first_k` on, with zeros to the end of a packet.
template <class T, class Line>
SAMEBITS_DEVICE void stage_lines(T* to, int stride, int count, const line_source<Line>& source, index_t first_k,
                                 int depth) {
  constexpr int size = packet_size<T>;
  const auto packets = static_cast<unsigned>((depth + size - 1) / size);
  SAMEBITS_UNROLL_BY(1)
  for (auto item = static_cast<unsigned>(thread_index()); item < static_cast<unsigned>(count) * packets;
       item += static_cast<unsigned>(block_threads())) {
    const auto i = static_cast<int>(item / packets);
    const int k = static_cast<int>(item % packets) * size;
    const T* const line = source.line(i);
    if (line == nullptr) continue;
    const T* const from = line + (first_k + k) * source.step;
    const int valid = depth - k < size ? depth - k : size;
    if (source.step == 1 && is_packet_aligned(from)) {
      copy_async<16>(to + i * stride + k, from, valid * static_cast<int>(sizeof(T)));
    } else {
      SAMEBITS_UNROLL_BY(1)
      for (int e = 0; e < size; ++e)
        copy_async<sizeof(T)>(to + i * stride + k + e, from + e * source.step, e < valid ? sizeof(T) : 0);
    }
  }
}

template <class T, int Count, int Rows>
struct line_dots {
  one_lane<T> value[Count][Rows] = {};

  /// The steps for `depth` values of k.
  template <int Unroll = 4>
  SAMEBITS_DEVICE void step(const T* own, int own_stride, const T* rows, int row_stride, int depth) {
    SAMEBITS_UNROLL_BY(Unroll)
    for (int k = 0; k < depth; k += packet_size<T>) {
      packet<T> b[Count];
      SAMEBITS_UNROLL
      for (int c = 0; c < Count; ++c) b[c] = packet<T>::load(own + c * own_stride + k);
      SAMEBITS_UNROLL
      for (int r = 0; r < Rows; ++r) {
        const auto a = packet<T>::load(rows + r * row_stride + k);
        SAMEBITS_UNROLL
        for (int e = 0; e < packet_size<T>; ++e) {
          SAMEBITS_UNROLL
          for (int c = 0; c < Count; ++c) value[c][r] = blocked_order::step(value[c][r], a.lane[e], b[c].lane[e]);
        }
      }
    }
  }

  template <class Change>
  SAMEBITS_DEVICE void update(Change change) {
    SAMEBITS_UNROLL
    for (int c = 0; c < Count; ++c) {
      SAMEBITS_UNROLL
      for (int r = 0; r < Rows; ++r) value[c][r] = change(value[c][r], c, r);
    }
  }

  /// Ends a block of k. As in a tile, finishing early changes nothing.
  SAMEBITS_DEVICE void join(const line_dots& p) {
    update([&](one_lane<T> acc, int c, int r) { return finish(blocked_order::join(acc, p.value[c][r])); });
  }
};

/// For lines that pass through two buffers. Lane l has the lines l, l + 32 and so on, and each warp has four rows.
template <class T>
struct streamed_lines {
  static constexpr int rows_per_warp = tuning::line_rows_per_warp;
  static constexpr int warps = tuning::line_warps;
  static constexpr int rows = warps * rows_per_warp;
  static constexpr int slice = tuning::line_slice_packets * packet_size<T>;
  static constexpr auto stride = static_cast<int>(line_stride<T>(slice));

  template <int Count>
  static constexpr int buffer_size = (Count * warp_size + rows) * stride;

  /// For the whole block. It also awaits any copies that were started before.
  template <int Count, class Own, class Shared>
  SAMEBITS_DEVICE static void add(line_dots<T, Count, rows_per_warp>& acc, const line_source<Own>& own,
                                  const line_source<Shared>& shared, index_t depth) {
    const auto buffer_of = [](index_t k) {
      return static_cast<T*>(shared_memory()) + static_cast<int>(k / slice % 2) * buffer_size<Count>;
    };
    const auto depth_at = [&](index_t k) { return static_cast<int>(least(depth - k, slice)); };
    line_dots<T, Count, rows_per_warp> p;
    // Each turn starts to copy one slice, and multiplies the one before.
    for (index_t k = -slice; k < greatest(depth, 1); k += slice) {
      if (k >= 0) {
        await_copies<0>();
        block_barrier();
      }
      if (k + slice < depth) {
        stage_lines(buffer_of(k + slice), stride, Count * warp_size, own, k + slice, depth_at(k + slice));
        stage_lines(buffer_of(k + slice) + Count * warp_size * stride, stride, rows, shared, k + slice,
                    depth_at(k + slice));
      }
      commit_copies();
      if (k < 0) continue;
      p.step(buffer_of(k) + lane_index() * stride, warp_size * stride,
             buffer_of(k) + (Count * warp_size + warp_index() * rows_per_warp) * stride, stride, depth_at(k));
      if ((k + slice) % blocked_order::depth != 0 && k + slice < depth) continue;
      acc.join(p);
      p = {};
    }
    block_barrier();
  }
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device
