// Windows that slide over an image, as those of pooling and convolution do, and the checks on their sizes.
#pragma once

#include "samebits/detail/base/tensor_checks.hpp"

namespace samebits {

namespace detail {

/// `Given` converts each number.
template <class Value, class Given>
class values_per_axis {
 public:
  static constexpr int most = 3;

  /// No value, which stands for a default.
  SAMEBITS_INLINE values_per_axis() {}  // NOLINT(modernize-use-equals-default): a body can be always inlined.

  template <class... Numbers>
    requires(sizeof...(Numbers) > 0 && sizeof...(Numbers) <= most &&
             ((std::is_arithmetic_v<Numbers> && std::is_constructible_v<Given, Numbers>) && ...))
  SAMEBITS_INLINE values_per_axis(Numbers... values)
      : count_(sizeof...(Numbers)), values_{static_cast<Given>(values)...} {}

  SAMEBITS_INLINE int size() const { return count_; }
  SAMEBITS_INLINE Value operator[](int axis) const { return values_[count_ == 1 ? 0 : axis]; }

 private:
  int count_ = 0;
  Value values_[most] = {};
};

}  // namespace detail

/// One number for all the spatial axes, or a braced list with one for each.
using per_axis = detail::values_per_axis<index_t, detail::any_index>;

namespace detail {

/// The samples, and then depth, height and width. An image of fewer axes lacks the first of those three.
inline constexpr int image_axes = 4;

/// Where an axis of a view lies among those, or -1 for the channels.
SAMEBITS_INLINE int image_axis_of(int axis, int dimensions) {
  return axis < 2 ? -axis : axis - 2 + image_axes - dimensions;
}

/// How many of `count` positions, which start at `first` and are `step` apart, lie before `limit`.
SAMEBITS_HD index_t positions_before(index_t limit, index_t first, index_t step, index_t count) {
  if (limit <= first) return 0;
  return limit > first + (count - 1) * step ? count : step == 1 ? limit - first : divide_up(limit - first, step);
}

struct window_axis {
  index_t taps = 1;
  index_t stride = 1;
  index_t dilation = 1;
  index_t before = 0;
  index_t after = 0;

  SAMEBITS_INLINE index_t span() const { return (taps - 1) * dilation + 1; }
};

inline namespace SAMEBITS_BUILD {

/// Beyond any real size, and small enough that sums of a few such cannot overflow.
inline constexpr index_t most_window_reach = index_t{1} << 56;

inline void check_count_per_axis(const char* call, const char* name, int count, int dimensions) {
  if (count != 1 && count != dimensions)
    refuse(call, "%s has %d values, but must have one, or one for each of the %d spatial axes", name, count,
           dimensions);
}

inline index_t checked_option(const char* call, const char* name, const per_axis& given, int axis, int dimensions,
                              index_t least_value) {
  check_count_per_axis(call, name, given.size(), dimensions);
  if (given[axis] < least_value)
    refuse(call, "%s is %" PRId64 ", but must be at least %" PRId64, name, given[axis], least_value);
  if (given[axis] > most_window_reach) refuse(call, "%s is %" PRId64 ", which is too large", name, given[axis]);
  return given[axis];
}

/// (count - 1) * step + 1.
inline index_t checked_reach(const char* call, const char* what, index_t count, index_t step) {
  index_t reach = 0;
  if (__builtin_mul_overflow(count - 1, step, &reach) || reach >= most_window_reach)
    refuse(call, "%s %" PRId64 " over %" PRId64 " positions gives a size that is too large", what, step, count);
  return reach + 1;
}

/// The last place in the padded input at which a whole window can start.
inline index_t checked_last_start(const char* call, int axis, const window_axis& window, index_t inputs) {
  const index_t padded = inputs + window.before + window.after;
  if (window.span() > padded)
    refuse(call, "on axis %d the kernel spans %" PRId64 " positions, but the padded input has %" PRId64, axis,
           window.span(), padded);
  return padded - window.span();
}

}  // namespace SAMEBITS_BUILD
}  // namespace detail

}  // namespace samebits
