// Python objects as arrays.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "aligned_copies.hpp"
#include "backend.hpp"
#include "shared_stream.hpp"

namespace binding {

namespace nb = nanobind;

inline bool is_number(nb::handle object) {
  return PyFloat_CheckExact(object.ptr()) != 0 || PyLong_CheckExact(object.ptr()) != 0;
}

/// For a function that Python calls without nanobind between. Returns null.
inline PyObject* raise_in_python(std::exception& error) {
  if (auto* const from_python = dynamic_cast<nb::python_error*>(&error)) {
    from_python->restore();
  } else {
    const bool is_out_of_memory = dynamic_cast<std::bad_alloc*>(&error) != nullptr;
    PyErr_SetString(is_out_of_memory ? PyExc_MemoryError : PyExc_RuntimeError, error.what());
  }
  return nullptr;
}

/// Without the GIL.
template <class Work>
auto released(Work work) {
  const nb::gil_scoped_release release;
  return work();
}

/// One call's arguments, whose memory it keeps alive. All floating-point arrays must have the dtype and the device of
/// the first, but for `allow_16_bits`. An array may be an aligned copy, so its elements may be used only inside `run`.
class arguments {
 public:
  /// For a call that has no form for a GPU.
  static arguments for_cpu() {
    arguments made;
    made.cpu_alone_ = true;
    return made;
  }

  /// For a call that takes any mix of float32, bfloat16 and float16.
  void allow_16_bits() { allows_16_bits_ = true; }

  array in(const char* name, nb::handle object) { return checked(import(name, object, false)); }
  array out(const char* name, nb::handle object) { return checked(import(name, object, true)); }
  array optional_in(const char* name, nb::handle object) { return object.is_none() ? array() : in(name, object); }
  array optional_out(const char* name, nb::handle object) { return object.is_none() ? array() : out(name, object); }
  /// A Python number is rounded to the dtype of the arithmetic.
  array number(const char* name, nb::handle object);

  /// Of int64, in host memory.
  array integers(const char* name, nb::handle object, bool written = false);
  /// Of int64, beside the other arrays.
  array indices(const char* name, nb::handle object, bool written = false);

  /// A GRU's weights, four for each pass.
  std::vector<array> gru_weights(nb::handle sequence);

  /// Once, and without the GIL.
  template <class Work>
  auto run(Work work) {
    return released([&] { return copies_.around(work); });
  }

  /// `visit` gets a float or a double.
  template <class Visit>
  auto run_with_type(dtype type, Visit visit) {
    return run([&] { return with_type(type, visit); });
  }

  const byte_view* leave_uncopied(const array& input, index_t least_bytes) {
    return copies_.leave_uncopied(input, least_bytes);
  }

  int device() const { return first_.device; }
  /// The one that the arrays' libraries are working on, if they all name the same.
  stream_handle stream() const { return stream_.get(); }
  /// On a GPU.
  bool has_pytorch_tensors() const { return has_pytorch_tensors_; }

 private:
  array import(const char* name, nb::handle object, bool written);
  void describe_by_dlpack(nb::handle object, bool written, array& found, byte_view& view);
  array checked(const array& found);
  void require_same_device(const array& found) const;

  struct {
    const char* name = nullptr;
    dtype type = dtype::float32;
    int device = on_cpu;
  } first_;
  bool cpu_alone_ = false;
  bool allows_16_bits_ = false;
  bool has_pytorch_tensors_ = false;
  shared_stream stream_;
  aligned_copies copies_;
  std::vector<nb::ndarray<nb::ro>> imported_;
  std::vector<nb::object> held_;
  double numbers_[3] = {};
  std::size_t numbers_used_ = 0;
};

template <class Parameter>
auto argument_for() {
  if constexpr (std::same_as<Parameter, nb::handle> || std::is_pointer_v<Parameter>) {
    return nb::arg().none();
  } else {
    return nb::arg();
  }
}

/// Any argument that is a handle may be None, which `arguments` accepts or refuses by name.
template <class Scope, class Result, class... Parameters>
void define(Scope& scope, const char* name, Result (*function)(Parameters...)) {
  scope.def(name, function, argument_for<Parameters>()...);
}

/// From the Python form: x, the state, the weights, out, and the options.
gru_arguments gru_arguments_of(arguments& given, nb::handle x, nb::handle state, nb::handle weights, nb::handle out,
                               bool batch_first, const sb::gru_options& form, nb::handle lengths);

void bind_accumulator(nb::module_& module);
void bind_convolution(nb::module_& module);
void bind_factorizations(nb::module_& module);
void bind_images(nb::module_& module);
void bind_lstm(nb::module_& module);
void bind_forward(nb::module_& module);
void bind_random(nb::module_& module);
void bind_scans(nb::module_& module);
void bind_shortcuts(nb::module_& module);
void bind_small_calls(nb::module_& module);
void bind_sorting(nb::module_& module);
void bind_training(nb::module_& module);

}  // namespace binding
