// The memory of an exact gradient's planes.
#pragma once

#include <vector>

#include "samebits/detail/base/bits.hpp"
#include "samebits/detail/runtime/memory.hpp"
#include "samebits/detail/training/arguments/limb_tile.hpp"

namespace samebits::detail {

/// How far ahead of its use a plane is prefetched.
inline constexpr index_t planes_ahead = 16;

/// One limb of the elements of one tile.
struct limb_plane {
  /// The tile's next lower limb that is in use.
  limb_plane* lower;
  std::int64_t* digits;
  index_t tile;
  int limb;
};

SAMEBITS_INLINE void prefetch_digits(const std::int64_t* digits) {
  for (index_t j = 0; j < limb_tile; j += line_bytes / size_of<std::int64_t>) __builtin_prefetch(digits + j, 0, 2);
}

/// Hands planes out one after the other, to any thread, and takes them back all at once. It gets memory in chunks.
class plane_pool {
 public:
  static constexpr index_t plane_bytes = limb_tile * size_of<std::int64_t> + size_of<limb_plane>;

  SAMEBITS_PER_BUILD plane_pool(index_t tiles, int limbs)
      : chunk_bits_(static_cast<int>(least(63 - leading_zeros(static_cast<std::uint64_t>(tiles / 4 | 2)), 11))),
        chunk_planes_(index_t{1} << chunk_bits_),
        chunks_(static_cast<std::size_t>(divide_up(tiles * limbs, chunk_planes_))) {}
  SAMEBITS_PER_BUILD plane_pool(plane_pool&& other) noexcept { swap(other); }
  SAMEBITS_PER_BUILD plane_pool& operator=(plane_pool&& other) noexcept {
    plane_pool taken(static_cast<plane_pool&&>(other));
    swap(taken);
    return *this;
  }
  SAMEBITS_PER_BUILD ~plane_pool() { free_chunks_from(0); }

  /// Planes that were asked for, with those that were not given.
  SAMEBITS_INLINE index_t taken() const { return taken_; }
  SAMEBITS_INLINE index_t chunk_bytes() const { return chunk_planes_ * plane_bytes; }
  SAMEBITS_INLINE index_t bytes() const { return held_chunks_ * chunk_bytes() + std::ssize(chunks_) * size_of<void*>; }

  /// Of those that were taken, if none failed.
  SAMEBITS_INLINE const limb_plane& operator[](index_t number) const {
    return headers_of(chunks_.data()[number >> chunk_bits_])[number & (chunk_planes_ - 1)];
  }

  /// Null if there is no memory. Its digits are uninitialised.
  SAMEBITS_PER_BUILD limb_plane* take(limb_plane* lower, index_t tile, int limb) {
    const index_t number = __atomic_fetch_add(&taken_, 1, __ATOMIC_RELAXED);
    std::int64_t* const chunk = chunk_number(number >> chunk_bits_);
    if (chunk == nullptr) return nullptr;
    const index_t place = number & (chunk_planes_ - 1);
    if (place + planes_ahead < chunk_planes_) {
      prefetch_digits(chunk + (place + planes_ahead) * limb_tile);
      __builtin_prefetch(headers_of(chunk) + place + planes_ahead, 1);
    }
    return new (headers_of(chunk) + place) limb_plane{lower, chunk + place * limb_tile, tile, limb};
  }

  /// So that so many more cannot fail. Returns false if there is no memory.
  SAMEBITS_PER_BUILD bool reserve(index_t planes) {
    for (index_t i = taken_ / chunk_planes_; i < divide_up(taken_ + planes, chunk_planes_); ++i) {
      if (chunk_number(i) == nullptr) return false;
    }
    return true;
  }

  /// The next step is likely to need as many planes again, and no more.
  SAMEBITS_PER_BUILD void take_back(bool keeps_memory) {
    if (taken_ > 0) free_chunks_from(keeps_memory ? divide_up(taken_ + taken_ / 8, chunk_planes_) : 0);
    taken_ = 0;
  }

 private:
  SAMEBITS_INLINE limb_plane* headers_of(std::int64_t* chunk) const {
    return reinterpret_cast<limb_plane*>(chunk + chunk_planes_ * limb_tile);
  }

  SAMEBITS_PER_BUILD std::int64_t* chunk_number(index_t number) {
    if (number >= std::ssize(chunks_)) return nullptr;
    std::int64_t** const slot = chunks_.data() + number;
    std::int64_t* held = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
    if (held != nullptr) return held;
    auto* const made = static_cast<std::int64_t*>(
        ::operator new(static_cast<std::size_t>(chunk_bytes()), std::align_val_t{line_bytes}, std::nothrow));
    if (made == nullptr) return nullptr;
    if (!__atomic_compare_exchange_n(slot, &held, made, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) {
      free_lines(made);
      return held;
    }
    __atomic_add_fetch(&held_chunks_, 1, __ATOMIC_RELAXED);
    return made;
  }

  SAMEBITS_PER_BUILD void free_chunks_from(index_t first) {
    for (index_t i = first; i < std::ssize(chunks_) && held_chunks_ > 0; ++i) {
      if (chunks_.data()[i] == nullptr) continue;
      free_lines(chunks_.data()[i]);
      chunks_.data()[i] = nullptr;
      --held_chunks_;
    }
  }

  SAMEBITS_PER_BUILD void swap(plane_pool& other) noexcept {
    std::swap(chunk_bits_, other.chunk_bits_);
    std::swap(chunk_planes_, other.chunk_planes_);
    std::swap(taken_, other.taken_);
    std::swap(held_chunks_, other.held_chunks_);
    chunks_.swap(other.chunks_);
  }

  int chunk_bits_ = 0;
  index_t chunk_planes_ = 1;
  index_t taken_ = 0;
  index_t held_chunks_ = 0;
  std::vector<std::int64_t*> chunks_;
};

}  // namespace samebits::detail
