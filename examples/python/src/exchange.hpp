// DLPack's table of C functions, which passes tensors far faster than `__dlpack__` does.
#pragma once

#include <nanobind/ndarray.h>

#include <memory>
#include <vector>

#include "aligned_copies.hpp"

namespace binding {

namespace nb = nanobind;

struct managed_tensor {
  std::uint32_t major = 1;
  std::uint32_t minor = 0;
  void* manager = nullptr;
  void (*deleter)(managed_tensor* self) = nullptr;
  std::uint64_t flags = 0;
  nb::dlpack::dltensor tensor;
};

struct exchange_api {
  std::uint32_t major;
  std::uint32_t minor;
  const void* unused[3];
  int (*adopt)(managed_tensor* tensor, void** object);
  int (*describe)(void* object, nb::dlpack::dltensor* out);
  int (*current_stream)(std::int32_t device_type, std::int32_t device, void** stream);
};

/// What a type of tensor offers. Each is null if it has none.
struct tensor_type {
  const exchange_api* api = nullptr;
  /// PyTorch's methods of these names.
  nb::handle is_neg, storage_offset;
};

inline tensor_type look_up(nb::handle type) {
  static const nb::handle attribute = PyUnicode_InternFromString("__dlpack_c_exchange_api__");
  const nb::object capsule = nb::getattr(type, attribute, nb::none());
  if (PyCapsule_IsValid(capsule.ptr(), "dlpack_exchange_api") == 0) return {};
  const auto* api = static_cast<const exchange_api*>(PyCapsule_GetPointer(capsule.ptr(), "dlpack_exchange_api"));
  if (api->major != 1 || api->describe == nullptr) return {};
  const auto method = [&](const char* name) {
    return nb::hasattr(type, name) ? nb::getattr(type, name).release() : nb::handle();
  };
  return {api, method("is_neg"), method("storage_offset")};
}

/// Under the GIL. A type that has the table is remembered, and so lives on.
inline tensor_type type_of(nb::handle object) {
  static std::vector<std::pair<nb::handle, tensor_type>> known;
  const nb::handle type = object.type();
  for (const auto& [each, offers] : known) {
    if (each.is(type)) return offers;
  }
  const tensor_type found = look_up(type);
  if (found.api != nullptr) known.emplace_back(type.inc_ref(), found);
  return found;
}

/// A dense array on the CPU, until a tensor takes it over.
class new_array {
 public:
  /// With the dtype and the shape of `like`, but for the last axis.
  new_array(const array& like, index_t width) : owned_(new owned{{}, like, nullptr}) {
    array& a = owned_->values;
    a.name = "out";
    a.shape[a.rank - 1] = width;
    index_t size = 1;
    for (int axis = a.rank - 1; axis >= 0; --axis) {
      a.strides[axis] = size;
      if (__builtin_mul_overflow(size, std::max<index_t>(a.shape[axis], 1), &size) || size >> 48 != 0)
        throw std::bad_alloc();
    }
    owned_->memory = allocate_aligned(size * a.element_bytes());
    a.data = owned_->memory.get();
  }

  const array& values() const { return owned_->values; }

  nb::object hand_over(const exchange_api& api) {
    array& a = owned_->values;
    owned_->tensor = {a.data, {nb::device::cpu::value, 0}, a.rank, dlpack_type(a.type), a.shape, a.strides};
    owned_->deleter = [](managed_tensor* self) { delete static_cast<owned*>(self); };
    void* object = nullptr;
    if (api.adopt(owned_.release(), &object) != 0) throw nb::python_error();
    return nb::steal(static_cast<PyObject*>(object));
  }

 private:
  static nb::dlpack::dtype dlpack_type(dtype type) {
    using code = nb::dlpack::dtype_code;
    return {static_cast<std::uint8_t>(type == dtype::bfloat16 ? code::Bfloat : code::Float),
            static_cast<std::uint8_t>(8 * bytes_of(type)), 1};
  }

  struct owned : managed_tensor {
    array values;
    aligned_bytes memory;
  };

  std::unique_ptr<owned> owned_;
};

}  // namespace binding
