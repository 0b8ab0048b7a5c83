#include "numpy_arrays.hpp"

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#include <numpy/arrayobject.h>

#include <optional>
#include <string_view>

namespace binding {
namespace {

PyArrayObject* as_numpy(nb::handle plain) { return reinterpret_cast<PyArrayObject*>(plain.ptr()); }

std::optional<dtype> dtype_of(PyArrayObject* given) {
  const int code = PyArray_TYPE(given);
  if (code == NPY_FLOAT32) return dtype::float32;
  if (code == NPY_FLOAT64) return dtype::float64;
  if (code == NPY_INT64 || code == NPY_LONGLONG) return dtype::int64;
  if (code == NPY_FLOAT16) return dtype::float16;
  // The number of a dtype that a package registers depends on the order of the imports.
  if (code < NPY_USERDEF || PyArray_ITEMSIZE(given) != 2) return std::nullopt;
  const nb::str name = nb::type_name(reinterpret_cast<PyObject*>(PyArray_DESCR(given)->typeobj));
  const std::string_view text = name.c_str();
  if (text == "ml_dtypes.bfloat16" || text == "bfloat16") return dtype::bfloat16;
  return std::nullopt;
}

}  // namespace

void load_numpy() {
  if (_import_array() < 0) throw nb::python_error();
}

bool is_plain_numpy(nb::handle object) { return PyArray_CheckExact(object.ptr()); }

bool is_writable_numpy(nb::handle plain) { return PyArray_ISWRITEABLE(as_numpy(plain)); }

bool describe_numpy(nb::handle plain, dtype& type, byte_view& view) {
  PyArrayObject* const given = as_numpy(plain);
  const std::optional<dtype> known = dtype_of(given);
  if (!known || !PyArray_ISNOTSWAPPED(given) || PyArray_NDIM(given) > array::most_axes) return false;
  type = *known;
  view.element_bytes = bytes_of(type);
  view.data = PyArray_BYTES(given);
  view.rank = PyArray_NDIM(given);
  for (int axis = 0; axis < view.rank; ++axis) {
    view.shape[axis] = PyArray_DIM(given, axis);
    view.strides[axis] = PyArray_STRIDE(given, axis);
  }
  return true;
}

nb::object new_numpy(array& values) {
  static PyArray_Descr* const types[] = {PyArray_DescrFromType(NPY_FLOAT32), PyArray_DescrFromType(NPY_FLOAT64),
                                         PyArray_DescrFromType(NPY_INT64)};
  PyArray_Descr* const type = types[static_cast<int>(values.type)];
  npy_intp shape[array::most_axes];
  for (int axis = 0; axis < values.rank; ++axis) shape[axis] = values.shape[axis];
  Py_INCREF(reinterpret_cast<PyObject*>(type));
  nb::object made =
      nb::steal(PyArray_NewFromDescr(&PyArray_Type, type, values.rank, shape, nullptr, nullptr, 0, nullptr));
  if (!made.is_valid()) throw nb::python_error();
  values.data = PyArray_BYTES(as_numpy(made));
  index_t step = 1;
  for (int axis = values.rank - 1; axis >= 0; step *= values.shape[axis--]) values.strides[axis] = step;
  return made;
}

}  // namespace binding
