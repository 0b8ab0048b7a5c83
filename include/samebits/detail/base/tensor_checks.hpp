// The checks on arguments of any number of axes, and the wording of their errors.
#pragma once

#include "samebits/detail/base/checks.hpp"
#include "samebits/detail/base/tensor_view.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

/// A tensor view with the names that an error gives it. Constructing one checks that the view is well formed.
class tensor_argument {
 public:
  template <class T>
  tensor_argument(const char* call, const char* name, const tensor_view<T>& view) : call_(call), name_(name) {
    place_.rank = view.rank();
    place_.element_bytes = element_bytes_of(view.data());
    // Or some builds of GCC warn that a view without axes leaves the sizes unset. Setting all would slow small calls.
    place_.axes[0] = {1, 0};
    for (int i = 0; i < rank(); ++i) place_.axes[i] = {view.size(i), view.step(i)};
    if (const char* const fault = place_.locate(address_of(view.data()), 0, rank())) refuse_alone(fault);
  }
  tensor_argument(const tensor_argument&) = delete;
  tensor_argument& operator=(const tensor_argument&) = delete;

  const char* name() const { return name_; }
  int rank() const { return place_.rank; }
  index_t size(int axis) const { return place_.axes[axis].size; }
  const footprint_of<most_axes>& place() const { return place_; }

  /// As if it were broadcast to `rank` axes.
  index_t step_among(int axis, int rank) const {
    const int own = axis - rank + place_.rank;
    return own < 0 || size(own) == 1 ? 0 : place_.axes[own].step;
  }

  void require(bool holds, const tensor_argument& other, const char* rule) const {
    if (!holds)
      refuse(call_, "%s is %s and %s is %s: %s", name_, shape().characters, other.name_, other.shape().characters,
             rule);
  }

  void require_same_shape(const tensor_argument& other) const {
    bool same = rank() == other.rank();
    for (int i = 0; same && i < rank(); ++i) same = size(i) == other.size(i);
    require(same, other, "their shapes must be equal");
  }

  /// By NumPy's rule, for all but the last `inner` axes.
  void require_broadcast_to(const tensor_argument& out, int inner = 0) const {
    bool fits = rank() <= out.rank();
    for (int i = 0; fits && i < rank() - inner; ++i)
      fits = size(i) == 1 || size(i) == out.size(i + out.rank() - rank());
    require(fits, out, "an input's axes must be the output's last ones, each with that size or with 1");
  }

  /// For an output: no two of its elements may be one, and none may belong to any of `others`.
  template <class... Arguments>
  void require_apart(const Arguments&... others) const {
    if (may_overlap_itself(place_)) refuse_alone(overlaps_itself);
    (require(!may_overlap(place_, others.place_), others, overlaps_another), ...);
  }

  /// As require_apart, but the output may also be exactly `input`, which broadcasts to it.
  void require_apart_or_in_place(const tensor_argument& input) const {
    bool same = place_.low == input.place_.low && place_.element_bytes == input.place_.element_bytes;
    for (int i = 0; same && i < rank(); ++i) same = step_among(i, rank()) == input.step_among(i, rank());
    same ? require_apart() : require_apart(input);
  }

  [[noreturn]] SAMEBITS_COLD void refuse_alone(const char* cause) const {
    refuse(call_, "%s is %s: %s", name_, shape().characters, cause);
  }

 private:
  struct text {
    char characters[144];
  };

  SAMEBITS_COLD text shape() const {
    text result = {"a single value"};
    std::size_t used = 0;
    for (int i = 0; i < rank() && used < sizeof result; ++i) {
      used += static_cast<std::size_t>(std::snprintf(result.characters + used, sizeof result - used, "%s%" PRId64 "%s",
                                                     i == 0 ? "" : " x ", size(i), rank() == 1 ? " long" : ""));
    }
    return result;
  }

  const char* call_;
  const char* name_;
  footprint_of<most_axes> place_;
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD
