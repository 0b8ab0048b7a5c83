// An argument's memory, of any rank, and the library's views of it. It knows nothing of Python.
#pragma once

#include <algorithm>
#include <samebits/samebits.hpp>
#include <span>
#include <stdexcept>
#include <string>

namespace binding {

namespace sb = samebits;
using sb::index_t;

/// Python's TypeError.
class type_error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

enum class dtype : unsigned char { float32, float64, int64, bfloat16, float16 };

inline bool is_16_bit(dtype type) { return type == dtype::bfloat16 || type == dtype::float16; }
inline index_t bytes_of(dtype type) { return is_16_bit(type) ? 2 : type == dtype::float32 ? 4 : 8; }
/// That of the arithmetic.
inline dtype computed_type(dtype type) { return is_16_bit(type) ? dtype::float32 : type; }

inline constexpr int on_cpu = -1;

/// Only the axes in use are set and copied, so that a small call does not pay for the room.
struct array_axes {
  static constexpr int most_axes = 32;

  array_axes() {
    for (int axis = 0; axis < always_set; ++axis) shape[axis] = strides[axis] = 0;
  }
  array_axes(const array_axes& other) { assign(other); }
  array_axes& operator=(const array_axes& other) {
    if (this != &other) assign(other);
    return *this;
  }

  int rank = 0;
  /// With room for the axes that a piece may gain.
  index_t shape[most_axes + 3];
  index_t strides[most_axes + 3];

 private:
  static constexpr int always_set = 4;

  void assign(const array_axes& other) {
    rank = other.rank;
    std::copy_n(other.shape, always_set, shape);
    std::copy_n(other.strides, always_set, strides);
    for (int axis = always_set; axis < rank; ++axis) {
      shape[axis] = other.shape[axis];
      strides[axis] = other.strides[axis];
    }
  }
};

/// Its data is aligned, and its strides count elements.
struct array : array_axes {
  // Defined here, because `array()` would zero every byte before a defaulted one.
  array() {}  // NOLINT(modernize-use-equals-default)

  /// Null for an optional argument that is None.
  const char* name = nullptr;
  char* data = nullptr;
  dtype type = dtype::float32;
  int device = on_cpu;

  bool given() const { return name != nullptr; }
  index_t element_bytes() const { return bytes_of(type); }
  /// Counted from the last axis, which is 1.
  index_t back(int axis) const { return shape[rank - axis]; }

  index_t size() const {
    index_t count = 1;
    for (int axis = 0; axis < rank; ++axis) count *= shape[axis];
    return count;
  }

  [[noreturn]] void refuse(const std::string& cause) const {
    std::string text;
    for (int axis = 0; axis < rank; ++axis) text.append(axis == 0 ? "" : ", ").append(std::to_string(shape[axis]));
    throw std::invalid_argument(std::string(name) + " has the shape (" + text + (rank == 1 ? ",), but " : "), but ") +
                                cause);
  }

  void require_rank(int least, int most = most_axes) const {
    if (rank < least)
      refuse("needs " + std::string(least == most ? "" : "at least ") + std::to_string(least) +
             (least == 1 ? " axis" : " axes"));
    if (rank > most) refuse("may have at most " + std::to_string(most) + (most == 1 ? " axis" : " axes"));
  }

  /// Its first `lead` axes are those of `other`, and it has `inner` more.
  void require_leading(const array& other, int lead, int inner = 0) const {
    if (rank != lead + inner || !std::equal(shape, shape + lead, other.shape))
      refuse(std::string("must agree with ") + other.name);
  }

  /// With the first `lead` axes of `other` before its own last `inner`, by NumPy's rules.
  array broadcast(const array& other, int lead, int inner = 0) const {
    array wide = *this;
    wide.rank = lead + inner;
    for (int axis = wide.rank - 1, own = rank - 1; axis >= 0 || own >= 0; --axis, --own) {
      const bool fits = axis >= 0 && (axis >= lead || own < 0 || shape[own] == other.shape[axis] || shape[own] == 1);
      if (!fits) refuse(std::string("must broadcast to that of ") + other.name);
      wide.shape[axis] = axis >= lead ? shape[own] : other.shape[axis];
      wide.strides[axis] = own >= 0 && shape[own] == wide.shape[axis] ? strides[own] : 0;
    }
    return wide;
  }

  /// For any_float, it remembers the dtype.
  template <class T>
  auto pointer() const -> decltype(sb::vector_view<T>().data()) {
    if constexpr (std::same_as<const T, const sb::any_float>) {
      if (type == dtype::bfloat16) return pointer<sb::bfloat16>();
      if (type == dtype::float16) return pointer<sb::float16>();
      return pointer<float>();
    } else {
      return reinterpret_cast<T*>(data);
    }
  }

  /// With leading axes of length 1 if need be. These are `{}` for None.
  template <class T>
  sb::sequence_view<T> sequence() const {
    if (!given()) return {};
    require_rank(0, 3);
    const auto size = [&](int axis) { return axis > rank ? 1 : back(axis); };
    const auto step = [&](int axis) { return axis > rank ? 1 : strides[rank - axis]; };
    return {pointer<T>(), size(3), size(2), size(1), step(3), step(2), size(1) == 1 ? 1 : step(1)};
  }

  template <class T>
  sb::matrix_view<T> matrix() const {
    if (!given()) return {};
    require_rank(2, 2);
    return sequence<T>().step(0);
  }

  template <class T>
  sb::vector_view<T> vector() const {
    if (!given()) return {};
    require_rank(1, 1);
    return sequence<T>().step(0).row(0);
  }

  template <class T>
  sb::tensor_view<T> tensor() const {
    const auto count = static_cast<std::size_t>(rank);
    return {pointer<T>(), std::span(shape, count), std::span(strides, count)};
  }

  std::span<index_t> integers() const {
    if (size() > 1 && strides[0] != 1) refuse("must be contiguous");
    return {vector<index_t>().data(), static_cast<std::size_t>(size())};
  }
};

inline array swap_outer_axes(array a) {
  std::swap(a.shape[0], a.shape[1]);
  std::swap(a.strides[0], a.strides[1]);
  return a;
}

/// Calls `visit` with a float or a double.
template <class Visit>
auto with_type(dtype type, Visit visit) {
  return type == dtype::float32 ? visit(0.0F) : visit(0.0);
}

/// Likewise for the type of the first array, but with any_float if one of them is 16-bit.
template <class Visit>
void with_stored_type(std::initializer_list<dtype> types, Visit visit) {
  std::ranges::any_of(types, is_16_bit) ? visit(sb::any_float()) : with_type(*types.begin(), visit);
}

/// The type of a number that goes with such arrays.
template <class T>
using number_for = decltype(sb::rms_norm_options<T>::epsilon);

/// Rounded to nearest whatever the floating-point mode.
template <class T>
number_for<T> number_as(double value) {
  number_for<T> result[1];
  sb::multiply(value, 1, result);
  return result[0];
}

}  // namespace binding
