// Adjacent values that move with one instruction.
#pragma once

#include "samebits/detail/gpu/primitives.cuh"
#include "samebits/detail/gpu/tuning.cuh"
#include "samebits/detail/lanes/one_lane.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

template <class T, int Size = packet_size<T>>
struct alignas(Size * sizeof(T)) packet {
  one_lane<T> lane[Size];

  SAMEBITS_DEVICE static packet load(const T* from) { return *reinterpret_cast<const packet*>(from); }
  SAMEBITS_DEVICE void store(T* to) const { *reinterpret_cast<packet*>(to) = *this; }

  SAMEBITS_DEVICE static packet of(const one_lane<T>* values) {
    packet all;
    SAMEBITS_UNROLL
    for (int i = 0; i < Size; ++i) all.lane[i] = values[i];
    return all;
  }
  SAMEBITS_DEVICE void copy_to(one_lane<T>* values) const {
    SAMEBITS_UNROLL
    for (int i = 0; i < Size; ++i) values[i] = lane[i];
  }
};

SAMEBITS_HD bool is_packet_aligned(const void* address) { return reinterpret_cast<std::uintptr_t>(address) % 16 == 0; }

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device
