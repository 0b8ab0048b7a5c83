// Exact sums that store only the limbs in use. Each tile has a list of planes, which grows when a term needs another.
//
// Any thread may add to any element, since the order cannot matter. A task cannot throw, so a lack of memory is noted
// and reported afterwards, by `finish_adding`.
#pragma once

#include <cinttypes>

#include "samebits/detail/base/integers_view.hpp"
#include "samebits/detail/runtime/memory_error.hpp"
#include "samebits/detail/runtime/system/locks.hpp"
#include "samebits/detail/training/driver/plane_pool.hpp"
#include "samebits/detail/training/formula/limb_grid.hpp"
#include "samebits/detail/training/tables.hpp"

namespace samebits::detail {

template <class T>
class limb_tiles {
 public:
  /// A dependent name, so that only its users compile the kernels.
  using kernels = limb_kernels<std::conditional_t<sizeof(T) != 0, float, T>>;

  SAMEBITS_PER_BUILD explicit limb_tiles(index_t elements)
      : tiles_(static_cast<std::size_t>(divide_up(elements, limb_tile))), pool_(count(), limb_grid<T>::limbs) {}

  SAMEBITS_PER_BUILD limb_tiles(const limb_tiles& other) : limb_tiles(other.count() * limb_tile) {
    if (!other.has_lost_terms_) merge_another("gradient_accumulator", other);
    has_lost_terms_ = other.has_lost_terms_;
    loss_ = other.loss_;
  }
  SAMEBITS_PER_BUILD limb_tiles& operator=(const limb_tiles& other) {
    if (this != &other) *this = limb_tiles(other);
    return *this;
  }
  limb_tiles(limb_tiles&&) noexcept = default;
  limb_tiles& operator=(limb_tiles&&) noexcept = default;
  ~limb_tiles() = default;

  SAMEBITS_INLINE index_t count() const { return std::ssize(tiles_); }
  SAMEBITS_INLINE index_t bytes() const { return count() * size_of<tile> + pool_.bytes(); }
  SAMEBITS_INLINE index_t planes() const { return pool_.taken(); }
  SAMEBITS_INLINE limb_plane* top_of(index_t number) const { return tiles_.data()[number].top; }

  /// Calls `visit(number)` for each tile that has a plane, in the order of their memory. The range, of `planes()`,
  /// selects some.
  template <class Visit>
  SAMEBITS_PER_BUILD void for_each_used(index_t first, index_t length, bool reads_digits, Visit visit) const {
    for (index_t i = first; i < first + length; ++i) {
      if (i + planes_ahead < first + length) {
        const limb_plane& later = pool_[i + planes_ahead];
        __builtin_prefetch(tiles_.data() + later.tile);
        if (reads_digits) prefetch_digits(later.digits);
      }
      if (pool_[i].lower == nullptr) visit(pool_[i].tile);
    }
  }
  template <class Visit>
  SAMEBITS_PER_BUILD void for_each_used(Visit visit) const {
    for_each_used(0, planes(), false, visit);
  }

  SAMEBITS_INLINE void prefetch(index_t element) const { __builtin_prefetch(tiles_.data() + element / limb_tile, 1); }

  /// To the elements from `first` on. For float, and it needs an fp_mode_guard.
  SAMEBITS_PER_BUILD void add_run(const kernels& with, index_t first, index_t length, leveled_run numbers) {
    alignas(line_bytes) std::int64_t cut[limb_grid<T>::limbs * limb_tile];
    for (index_t some = 0; length > 0; first += some, length -= some, numbers.data += some) {
      some = least(length, limb_tile - first % limb_tile);
      unsigned written = with.cut(numbers, first % limb_tile, some, cut);
      if (written == 0) continue;
      const flag_lock held(tiles_.data()[first / limb_tile].is_busy);
      for (int limb = 0; written != 0; written ^= 1U << limb) {
        limb = 31 - __builtin_clz(written);
        add_plane(with, first / limb_tile, limb, cut + limb * limb_tile);
      }
    }
  }

  /// `sum` must be in range.
  SAMEBITS_PER_BUILD void add_sum(index_t element, long_sum<T>& sum) {
    const flag_lock held(tiles_.data()[element / limb_tile].is_busy);
    limb_grid<T>::for_each_digit(sum, [&](int limb, std::int64_t amount) { add_digit(element, limb, amount); });
  }

  SAMEBITS_PER_BUILD void add_value(index_t element, T value) {
    const flag_lock held(tiles_.data()[element / limb_tile].is_busy);
    const auto add = [&](int limb, std::int64_t amount) { add_digit(element, limb, amount); };
    if (is_finite_value(value)) return limb_grid<T>::for_each_digit(decompose(value), is_negative(value), add);
    if (is_nan_value(value) || !is_negative(value)) add(limb_grid<T>::positive_infinities, 1);
    if (is_nan_value(value) || is_negative(value)) add(limb_grid<T>::negative_infinities, 1);
  }

  SAMEBITS_PER_BUILD void add_to(long_sum<T>& sum, index_t element) const {
    for (const limb_plane* plane = top_of(element / limb_tile); plane != nullptr; plane = plane->lower)
      limb_grid<T>::add_digit(sum, plane->limb, plane->digits[element % limb_tile]);
  }

  SAMEBITS_PER_BUILD long_sum<T> sum_of(index_t element) const {
    long_sum<T> sum = {};
    add_to(sum, element);
    return sum;
  }

  /// All `limb_tile` elements. It needs an fp_mode_guard.
  SAMEBITS_PER_BUILD void round(const kernels& with, index_t number, T* out) const {
    if constexpr (sizeof(T) == 4) {
      const std::int64_t* by_limb[limb_grid<T>::limbs] = {};
      int first = 0;
      int end = 0;
      for (const limb_plane* plane = top_of(number); plane != nullptr; plane = plane->lower) {
        by_limb[plane->limb] = plane->digits;
        if (plane->limb >= limb_grid<T>::digits) continue;
        first = plane->limb;
        if (end == 0) end = first + 1;
      }
      if (with.round(by_limb, first, end, out)) return;
    }
    for (index_t j = 0; j < limb_tile; ++j) out[j] = rounded(sum_of(number * limb_tile + j));
  }

  /// `other` has as many tiles, and may be this.
  SAMEBITS_PER_BUILD void merge(const char* call, const limb_tiles& other) {
    require_whole(call);
    other.require_whole(call);
    this == &other ? merge_another(call, limb_tiles(other)) : merge_another(call, other);
  }

  /// `other` is not this, and `places` has one for each of its elements.
  SAMEBITS_PER_BUILD void merge(const char* call, const limb_tiles& other, const integers_view& places) {
    other.require_whole(call);
    const auto& with = kernels_for<kernels>(best_isa());
    other.for_each_used([&](index_t number) {
      if (other.find(number, limb_grid<T>::digits - 1) != nullptr)
        refuse(call, "a sum is too near the range of 2^64 terms to be moved");
    });
    other.for_each_used(0, other.planes(), true, [&](index_t number) {
      index_t to[limb_tile];
      const index_t some = least(limb_tile, places.size() - number * limb_tile);
      for (index_t j = 0; j < some; ++j) to[j] = places[number * limb_tile + j];
      bool is_whole_tile = some == limb_tile && to[0] % limb_tile == 0;
      for (index_t j = 0; j < some; ++j) is_whole_tile = is_whole_tile && to[j] == to[0] + j;
      for (const limb_plane* plane = other.top_of(number); plane != nullptr; plane = plane->lower) {
        if (is_whole_tile) add_plane(with, to[0] / limb_tile, plane->limb, plane->digits);
        for (index_t j = 0; !is_whole_tile && j < some; ++j) {
          if (plane->digits[j] != 0) add_digit(to[j], plane->limb, plane->digits[j]);
        }
      }
    });
    finish_adding(call);
  }

  SAMEBITS_PER_BUILD void clear() {
    for_each_used([&](index_t number) { tiles_.data()[number].top = nullptr; });
    pool_.take_back(true);
    has_lost_terms_ = false;
    loss_ = {};
  }

  /// Null if the tile does not use that limb.
  SAMEBITS_PER_BUILD limb_plane* find(index_t number, int limb) const {
    limb_plane* plane = top_of(number);
    while (plane != nullptr && plane->limb > limb) plane = plane->lower;
    return plane != nullptr && plane->limb == limb ? plane : nullptr;
  }

  /// A new plane is zeros. Null if there is no memory.
  SAMEBITS_PER_BUILD limb_plane* open(index_t number, int limb) {
    bool is_new = false;
    limb_plane* const plane = find_or_take(number, limb, is_new);
    if (plane != nullptr && is_new) __builtin_memset(plane->digits, 0, limb_tile * sizeof(std::int64_t));
    return plane;
  }

  /// Into the limbs above, as far as need be. Nothing is above the top digit, which `require_in_range` bounds.
  SAMEBITS_PER_BUILD void carry(limb_plane* plane) {
    if (plane->limb >= limb_grid<T>::digits) {
      for (index_t j = 0; j < limb_tile; ++j) plane->digits[j] = plane->digits[j] != 0 ? 1 : 0;
      return;
    }
    for (bool goes_on = true; goes_on && plane->limb + 1 < limb_grid<T>::digits;) {
      limb_plane* const upper = open(plane->tile, plane->limb + 1);
      if (upper == nullptr) return;
      goes_on = false;
      for (index_t j = 0; j < limb_tile; ++j) goes_on |= is_overfull(upper->digits[j] += take_carry(plane->digits[j]));
      plane = upper;
    }
  }

  /// Whether a sum of the tile may be near the end of the range.
  SAMEBITS_PER_BUILD bool is_huge(index_t number) const {
    return find(number, limb_grid<T>::digits - 1) != nullptr || find(number, limb_grid<T>::digits - 2) != nullptr;
  }

  /// The tile's sums, with those of `other` unless that is null.
  SAMEBITS_PER_BUILD void require_in_range(const char* call, index_t number, const limb_tiles* other) const {
    for (index_t element = number * limb_tile; element < (number + 1) * limb_tile; ++element) {
      long_sum<T> total = sum_of(element);
      if (other != nullptr) other->add_to(total, element);
      detail::carry(total);
      if (!is_in_range(total)) refuse(call, "a total is beyond the range of 2^64 terms");
    }
  }

  /// Throws, with nothing lost, unless so many more planes can be had.
  SAMEBITS_PER_BUILD void reserve(const char* call, index_t more) {
    if (pool_.reserve(more)) return;
    lack_memory(call, "an exact gradient of %" PRId64 " elements needs %" PRId64 " bytes, and could get only %" PRId64,
                count() * limb_tile, count() * size_of<tile> + (planes() + more) * plane_pool::plane_bytes, bytes());
  }

  /// After adding. Sums that have lost terms give their memory back, which the error's way to the user may need.
  SAMEBITS_PER_BUILD void finish_adding(const char* call) {
    if (has_lost_terms_ && loss_.needed == 0) {
      index_t used = 0;
      index_t held = 0;
      for (tile& each : tiles_) {
        used += each.top != nullptr ? 1 : 0;
        for (; each.top != nullptr; each.top = each.top->lower) ++held;
      }
      const index_t usual = used == 0 ? 3 * count() : count() * divide_up(held * 16, used) / 16;
      loss_ = {bytes(),
               greatest(count() * size_of<tile> + usual * plane_pool::plane_bytes, bytes() + pool_.chunk_bytes())};
      pool_.take_back(false);
    }
    require_whole(call);
  }

  SAMEBITS_PER_BUILD void require_whole(const char* call) const {
    if (!has_lost_terms_) return;
    lack_memory(call,
                "an exact gradient of %" PRId64 " elements could get only %" PRId64
                " bytes, and with such terms for all of them needs about %" PRId64
                " bytes. It has lost its terms, so it must be cleared",
                count() * limb_tile, loss_.held, loss_.needed);
  }

 private:
  struct tile {
    limb_plane* top = nullptr;
    bool is_busy = false;
  };

  SAMEBITS_PER_BUILD limb_plane* find_or_take(index_t number, int limb, bool& is_new) {
    limb_plane** link = &tiles_.data()[number].top;
    while (*link != nullptr && (*link)->limb > limb) link = &(*link)->lower;
    is_new = *link == nullptr || (*link)->limb != limb;
    if (!is_new) return *link;
    limb_plane* const made =
        __atomic_load_n(&has_lost_terms_, __ATOMIC_RELAXED) ? nullptr : pool_.take(*link, number, limb);
    if (made != nullptr) return *link = made;
    __atomic_store_n(&has_lost_terms_, true, __ATOMIC_RELAXED);
    return nullptr;
  }

  SAMEBITS_PER_BUILD void add_plane(const kernels& with, index_t number, int limb, const std::int64_t* digits) {
    bool is_new = false;
    limb_plane* const plane = find_or_take(number, limb, is_new);
    if (plane != nullptr && with.add(plane->digits, digits, is_new)) carry(plane);
  }

  SAMEBITS_PER_BUILD void merge_another(const char* call, const limb_tiles& other) {
    index_t missing = 0;
    other.for_each_used([&](index_t number) {
      if (is_huge(number) || other.is_huge(number)) require_in_range(call, number, &other);
      for (const limb_plane* plane = other.top_of(number); plane != nullptr; plane = plane->lower)
        missing += find(number, plane->limb) == nullptr ? 1 : 0;
    });
    reserve(call, missing);
    const auto& with = kernels_for<kernels>(best_isa());
    other.for_each_used(0, other.planes(), true, [&](index_t number) {
      for (const limb_plane* plane = other.top_of(number); plane != nullptr; plane = plane->lower)
        add_plane(with, number, plane->limb, plane->digits);
    });
    finish_adding(call);
  }

  SAMEBITS_PER_BUILD void add_digit(index_t element, int limb, std::int64_t digit) {
    limb_plane* const plane = open(element / limb_tile, limb);
    if (plane == nullptr) return;
    plane->digits[element % limb_tile] += digit;
    if (is_overfull(plane->digits[element % limb_tile])) carry(plane);
  }

  std::vector<tile> tiles_;
  plane_pool pool_;
  bool has_lost_terms_ = false;
  /// In bytes.
  struct {
    index_t held = 0;
    index_t needed = 0;
  } loss_;
};

}  // namespace samebits::detail
