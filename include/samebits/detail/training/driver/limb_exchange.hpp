// Exact sums as integers, which an all-reduce can add: the limbs that each tile uses, or one range for all elements.
#pragma once

#include "samebits/detail/base/views.hpp"
#include "samebits/detail/training/arguments/limb_range.hpp"
#include "samebits/detail/training/driver/limb_tiles.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

/// A tile's window is three bytes, each of which is the greater the more the tile uses: the number of limbs down from
/// the top digit to its lowest one, the limb after its highest one, and whether it counts infinities.
template <class T>
class limb_windows {
 public:
  static constexpr index_t bytes_per_tile = 3;

  static std::vector<std::uint8_t> of(const char* call, limb_tiles<T>& tiles) {
    tiles.require_whole(call);
    std::vector<std::uint8_t> windows(static_cast<std::size_t>(tiles.count() * bytes_per_tile));
    for (index_t number = 0; number < tiles.count(); ++number) {
      if (tiles.is_huge(number)) tiles.require_in_range(call, number, nullptr);
      if (!describe(tiles, number, windows.data() + number * bytes_per_tile)) {
        tiles.finish_adding(call);
        describe(tiles, number, windows.data() + number * bytes_per_tile);
      }
    }
    return windows;
  }

  limb_windows(const char* call, const limb_tiles<T>& tiles, const vector_view<const std::uint8_t>& windows)
      : call_(call), windows_(windows) {
    tiles.require_whole(call);
    if (windows.size() != tiles.count() * bytes_per_tile) {
      refuse(call, "windows is %" PRId64 " long, but used_windows gives %" PRId64 " bytes for this shape",
             windows.size(), tiles.count() * bytes_per_tile);
    }
    for (index_t i = 0; i < windows.size(); i += bytes_per_tile) {
      if (windows[i] > grid::digits || windows[i + 1] > grid::digits || windows[i + 2] > 1)
        refuse(call, "windows holds a byte that used_windows does not give");
    }
    for_each_plane([&](index_t /*number*/, int /*limb*/) { size_ += limb_tile; });
  }

  /// In integers.
  index_t size() const { return size_; }

  /// Gives `tiles` all the planes, so that `write` cannot fail.
  void read(limb_tiles<T>& tiles, std::int64_t* to) const {
    tiles.for_each_used([&](index_t number) {
      for (const limb_plane* plane = tiles.top_of(number); plane != nullptr; plane = plane->lower) {
        if (!holds(number, plane->limb) && survey(*plane).is_used)
          refuse(call_, "the windows leave out limbs that are in use");
      }
    });
    open(tiles);
    for_each_plane([&](index_t number, int limb) {
      __builtin_memcpy(to, tiles.find(number, limb)->digits, plane_bytes);
      to += limb_tile;
    });
  }

  void write(limb_tiles<T>& tiles, const std::int64_t* from) const {
    open(tiles);
    tiles.for_each_used([&](index_t number) {
      for (const limb_plane* plane = tiles.top_of(number); plane != nullptr; plane = plane->lower) {
        if (!holds(number, plane->limb)) __builtin_memset(plane->digits, 0, plane_bytes);
      }
    });
    for_each_plane([&](index_t number, int limb) {
      __builtin_memcpy(tiles.find(number, limb)->digits, from, plane_bytes);
      from += limb_tile;
    });
  }

 private:
  using grid = limb_grid<T>;
  static constexpr std::size_t plane_bytes = limb_tile * sizeof(std::int64_t);

  struct plane_survey {
    bool is_used;
    bool is_overfull;
  };

  static plane_survey survey(const limb_plane& plane) {
    std::uint64_t any = 0;
    std::uint64_t shifted = 0;
    for (index_t j = 0; j < limb_tile; ++j) {
      any |= static_cast<std::uint64_t>(plane.digits[j]);
      shifted |= static_cast<std::uint64_t>(plane.digits[j]) + digit_bound;
    }
    return {any != 0, shifted >= 2 * digit_bound};
  }

  /// Returns false if a plane had to carry, as the totals of many accumulators may.
  static bool describe(limb_tiles<T>& tiles, index_t number, std::uint8_t* window) {
    bool is_settled = true;
    for (limb_plane* plane = tiles.top_of(number); plane != nullptr; plane = plane->lower) {
      const plane_survey found = survey(*plane);
      if (found.is_overfull) {
        tiles.carry(plane);
        is_settled = false;
      }
      if (!found.is_used) continue;
      if (plane->limb >= grid::digits) {
        window[2] = 1;
      } else {
        window[0] = static_cast<std::uint8_t>(greatest(window[0], grid::digits - plane->limb));
        window[1] = static_cast<std::uint8_t>(greatest(window[1], plane->limb + 1));
      }
    }
    return is_settled;
  }

  bool holds(index_t number, int limb) const {
    const index_t at = number * bytes_per_tile;
    return limb >= grid::digits ? windows_[at + 2] != 0
                                : limb >= grid::digits - windows_[at] && limb < windows_[at + 1];
  }

  template <class Visit>
  void for_each_plane(Visit visit) const {
    for (index_t at = 0; at < windows_.size(); at += bytes_per_tile) {
      for (int limb = grid::digits - windows_[at]; limb < windows_[at + 1]; ++limb) visit(at / bytes_per_tile, limb);
      for (int limb = grid::digits; windows_[at + 2] != 0 && limb < grid::limbs; ++limb)
        visit(at / bytes_per_tile, limb);
    }
  }

  void open(limb_tiles<T>& tiles) const {
    index_t missing = 0;
    for_each_plane([&](index_t number, int limb) { missing += tiles.find(number, limb) == nullptr ? 1 : 0; });
    if (missing == 0) return;
    tiles.reserve(call_, missing);
    for_each_plane([&](index_t number, int limb) { tiles.open(number, limb); });
  }

  const char* call_;
  vector_view<const std::uint8_t> windows_;
  index_t size_ = 0;
};

/// With limbs so small that those of 2^29 sums can be added.
template <class T>
long_sum<T> carried_sum(const limb_tiles<T>& tiles, index_t element) {
  long_sum<T> sum = tiles.sum_of(element);
  carry_signed(sum);
  return sum;
}

template <class T>
limb_range used_limbs(const limb_tiles<T>& tiles) {
  long_sum<T> any = {};
  tiles.for_each_used([&](index_t number) {
    for (index_t element = number * limb_tile; element < (number + 1) * limb_tile; ++element) {
      const long_sum<T> sum = carried_sum(tiles, element);
      for (int l = 0; l < any.limbs; ++l) any.limb[l] |= sum.limb[l];
    }
  });
  limb_range used = {any.limbs, 0};
  for (int l = 0; l < any.limbs; ++l) {
    if (any.limb[l] != 0) used = {least(used.first, l), l + 1};
  }
  return used;
}

template <class T>
void read_limbs(const limb_tiles<T>& tiles, index_t count, limb_range range, std::int64_t* to) {
  for (index_t i = 0; i < count; ++i) {
    const long_sum<T> sum = carried_sum(tiles, i);
    for (index_t l = range.first; l < range.end; ++l) *to++ = sum.limb[l];
  }
}

template <class T>
limb_tiles<T> tiles_of_limbs(const char* call, index_t count, limb_range range, const std::int64_t* from) {
  limb_tiles<T> tiles(count);
  for (index_t i = 0; i < count; ++i) {
    long_sum<T> sum = {};
    for (index_t l = range.first; l < range.end; ++l) sum.limb[l] = *from++;
    carry(sum);
    if (!is_in_range(sum)) refuse(call, "a total is beyond the range of 2^64 terms");
    tiles.add_sum(i, sum);
  }
  tiles.finish_adding(call);
  return tiles;
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD
