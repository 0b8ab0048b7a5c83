// The checks on calls that take indices along one axis.
#pragma once

#include "samebits/detail/base/tensor_checks.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

/// A range or a view of integers.
template <class Data>
concept integer_tensor = std::integral<tensor_element<Data>> && !std::same_as<const tensor_element<Data>, const bool> &&
                         sizeof(tensor_element<Data>) <= sizeof(index_t);

template <std::integral Integer>
SAMEBITS_HD index_t as_index(Integer value) {
  return static_cast<index_t>(value);  // NOLINT(bugprone-signed-char-misuse): an index of one byte is no character.
}

/// Indices along one axis of a tensor, once they are checked. A vector of them serves every line along that axis.
template <class Integer>
struct axis_indices {
  tensor_view<const Integer> view;
  int axis;

  /// Along an axis of the tensor.
  index_t step(int along) const {
    if (view.rank() == 1) return along == axis ? view.step(0) : 0;
    return view.size(along) == 1 ? 0 : view.step(along);
  }
};

/// Finds an index that is out of range, and names its place.
template <class Integer>
class index_search {
 public:
  index_search(const tensor_view<const Integer>& indices, index_t bound)
      : indices_(indices), bound_(static_cast<std::uint64_t>(bound)) {
    // In the order of the memory, and without the axes along which the indices repeat.
    for (int i = 0; i < indices.rank(); ++i) {
      if (indices.size(i) == 1 || indices.step(i) == 0) continue;
      int to = moving_++;
      for (; to > 0 && absolute(axes_[to - 1].step) < absolute(indices.step(i)); --to) axes_[to] = axes_[to - 1];
      axes_[to] = {i, indices.size(i), indices.step(i)};
    }
    if (moving_ == 0) axes_[moving_++] = {0, 1, 0};
  }

  /// Null if all are in range.
  const Integer* find() { return indices_.empty() ? nullptr : find_from(indices_.data(), 0); }

  /// `found` is what `find` returned. `owner` is the argument that the indices point into.
  [[noreturn]] SAMEBITS_COLD void refuse_index(const char* call, Integer found, const char* owner, int axis) const {
    char place[160] = "";
    std::size_t used = 0;
    for (int i = 0; i < indices_.rank() && used < sizeof place; ++i) {
      used += static_cast<std::size_t>(
          std::snprintf(place + used, sizeof place - used, "%s%" PRId64, i == 0 ? "" : ", ", place_[i]));
    }
    const bool negative = std::is_signed_v<Integer> && as_index(found) < 0;
    refuse(call,
           "indices[%s] is %s%" PRIu64 ", but must be at least 0 and below %" PRIu64 " (the size of %s along axis %d)",
           place, negative ? "-" : "", negative ? 0 - word(found) : word(found), bound_, owner, axis);
  }

 private:
  struct numbered_axis {
    int number;
    index_t size;
    index_t step;
  };

  /// A negative index becomes a huge one.
  static std::uint64_t word(Integer index) { return static_cast<std::uint64_t>(as_index(index)); }

  const Integer* find_from(const Integer* first, int depth) {  // NOLINT(misc-no-recursion)
    const numbered_axis along = axes_[depth];
    const Integer* found = nullptr;
    index_t i = 0;
    if (depth + 1 < moving_) {
      while (i < along.size && (found = find_from(first + i * along.step, depth + 1)) == nullptr) ++i;
    } else {
      while (i < along.size && word(first[i * along.step]) < bound_) ++i;
      if (i < along.size) found = first + i * along.step;
    }
    if (found != nullptr) place_[along.number] = i;
    return found;
  }

  const tensor_view<const Integer>& indices_;
  std::uint64_t bound_;
  numbered_axis axes_[most_axes];
  int moving_ = 0;
  index_t place_[most_axes] = {};
};

template <class T>
struct named_tensor {
  const char* name;
  tensor_view<const T> view;
};

/// Which argument of a call is its output.
enum class written : unsigned char { entries, places };

/// Along the axis, `entries` has an element for each index, and `places` those that the indices name.
template <class T, class Indices>
auto check_indexed_shapes(const char* call, const named_tensor<T>& entries, index_t given_axis, Indices& given,
                          const named_tensor<T>& places, written output) {
  using integer = std::remove_const_t<tensor_element<Indices>>;
  const int rank = entries.view.rank();
  const tensor_argument many(call, entries.name, entries.view);
  const tensor_argument few(call, places.name, places.view);
  many.require(few.rank() == rank, few, "they must have the same number of axes");
  axis_indices<integer> indices = {given, checked_axis(call, given_axis, rank)};
  const tensor_argument named(call, "indices", indices.view);
  const int axis = indices.axis;
  for (int i = 0; i < rank; ++i)
    many.require(i == axis || few.size(i) == many.size(i), few,
                 "their sizes must be equal but for the axis of the call");

  const bool is_vector = named.rank() == 1;
  named.require(is_vector || named.rank() == rank, many, "the indices must have one axis, or as many as the values");
  named.require(named.size(is_vector ? 0 : axis) == many.size(axis), many,
                "their sizes along the axis of the call must be equal");
  for (int i = 0; i < rank && !is_vector; ++i) {
    named.require(named.size(i) == many.size(i) || named.size(i) == 1, many,
                  "along each other axis, the indices must have the size of the values, or 1");
  }
  output == written::entries ? many.require_apart(few, named) : few.require_apart(many, named);
  return indices;
}

/// For indices in host memory.
template <class Integer, class T>
void require_in_range(const char* call, const axis_indices<Integer>& indices, const named_tensor<T>& places) {
  index_search<Integer> search(indices.view, places.view.size(indices.axis));
  if (const Integer* const found = search.find()) search.refuse_index(call, *found, places.name, indices.axis);
}

template <class T, class Indices>
auto check_indexed(const char* call, const named_tensor<T>& entries, index_t axis, Indices& given,
                   const named_tensor<T>& places, written output) {
  auto indices = check_indexed_shapes(call, entries, axis, given, places, output);
  require_in_range(call, indices, places);
  return indices;
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD
