// The items of a list or a tuple, borrowed. The stable ABI hides their array, so there they are copied.
#pragma once

#include <nanobind/nanobind.h>

#include <span>
#include <vector>

namespace binding {

#if defined(Py_LIMITED_API)
inline std::vector<PyObject*> items_of(nanobind::handle listed) {
  const bool is_tuple = PyTuple_Check(listed.ptr()) != 0;
  std::vector<PyObject*> items(static_cast<std::size_t>(Py_SIZE(listed.ptr())));
  Py_ssize_t i = 0;
  for (PyObject*& item : items)
    item = is_tuple ? PyTuple_GetItem(listed.ptr(), i++) : PyList_GetItem(listed.ptr(), i++);
  return items;
}
#else
inline std::span<PyObject* const> items_of(nanobind::handle listed) {
  return {PySequence_Fast_ITEMS(listed.ptr()), static_cast<std::size_t>(PySequence_Fast_GET_SIZE(listed.ptr()))};
}
#endif

}  // namespace binding
