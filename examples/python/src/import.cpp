#include <algorithm>

#include "import.hpp"

#include "exchange.hpp"
#include "numpy_arrays.hpp"

namespace binding {
namespace {

const char* name_of(dtype type) {
  static constexpr const char* names[] = {"float32", "float64", "int64", "bfloat16", "float16"};
  return names[static_cast<int>(type)];
}

std::optional<dtype> dtype_of(const nb::dlpack::dtype& given) {
  const auto is_16_bits_of = [&](nb::dlpack::dtype_code code) {
    return given == nb::dlpack::dtype{static_cast<std::uint8_t>(code), 16, 1};
  };
  if (given == nb::dtype<float>()) return dtype::float32;
  if (given == nb::dtype<double>()) return dtype::float64;
  if (given == nb::dtype<index_t>()) return dtype::int64;
  if (is_16_bits_of(nb::dlpack::dtype_code::Bfloat)) return dtype::bfloat16;
  if (is_16_bits_of(nb::dlpack::dtype_code::Float)) return dtype::float16;
  return std::nullopt;
}

[[noreturn]] void refuse_dtype(const char* name, nb::handle object) {
  const std::string kind = nb::hasattr(object, "dtype") ? std::string(" has the dtype ") +
                                                              nb::str(nb::handle(nb::getattr(object, "dtype"))).c_str()
                                                        : std::string(" is a ") + nb::inst_name(object).c_str();
  throw type_error(name + kind +
                   ", but must be an array of float32 or float64, for some calls of bfloat16 or float16, or for "
                   "indices of int64, in native byte order");
}

[[noreturn]] void refuse_read_only(const char* name) {
  throw std::invalid_argument(std::string(name) + " is read-only");
}

void require_few_axes(const char* name, int rank) {
  if (rank > array::most_axes)
    throw std::invalid_argument(std::string(name) + " has more than " + std::to_string(array::most_axes) + " axes");
}

/// `__dlpack__` cannot tell which stream its library works on, but version 3 of the CUDA array interface does.
stream_handle stream_named_by(nb::handle object) {
  static const nb::handle attribute = PyUnicode_InternFromString("__cuda_array_interface__");
  if (!nb::hasattr(object, attribute)) return std::nullopt;
  return nb::cast<stream_handle>(object.attr(attribute).attr("get")("stream"));
}

/// What nanobind is to import. By itself it names no stream, and the library then makes the default stream wait for
/// its own, which ends a graph's capture with an error.
nb::object exported(nb::handle object, stream_handle stream) {
  if (!stream) return nb::borrow(object);
  try {
    return object.attr("__dlpack__")(nb::arg("stream") = *stream, nb::arg("max_version") = nb::make_tuple(1, 0));
  } catch (const nb::python_error& error) {
    // This is how a library says that it is older than DLPack 1.0.
    if (!error.matches(PyExc_TypeError)) throw;
  }
  return object.attr("__dlpack__")(nb::arg("stream") = *stream);
}

nb::object called(nb::handle method, nb::handle object) {
  PyObject* const argument = object.ptr();
  nb::object result = nb::steal(PyObject_Vectorcall(method.ptr(), &argument, 1, nullptr));
  if (!result.is_valid()) throw nb::python_error();
  return result;
}

}  // namespace

array arguments::import(const char* name, nb::handle object, bool written) {
  array found;
  found.name = name;
  byte_view view;
  if (!is_plain_numpy(object)) {
    describe_by_dlpack(object, written, found, view);
  } else if (!describe_numpy(object, found.type, view)) {
    require_few_axes(name, nb::cast<int>(object.attr("ndim")));
    refuse_dtype(name, object);
  } else if (written && !is_writable_numpy(object)) {
    refuse_read_only(name);
  }
  if (found.device == on_cpu) {
    copies_.add(found, view, written);
  } else if (view.empty() || view.is_aligned()) {
    view.describe_in(found);
  } else {
    throw std::invalid_argument(std::string(name) + " is on a GPU, and is not aligned for its dtype");
  }
  return found;
}

/// Sets `view`, and the dtype and the device of `found`.
void arguments::describe_by_dlpack(nb::handle object, bool written, array& found, byte_view& view) {
  const char* const name = found.name;
  nb::dlpack::dltensor tensor;
  const auto [api, is_neg, storage_offset] = type_of(object);
  stream_handle stream = api == nullptr ? stream_named_by(object) : std::nullopt;
  if (api != nullptr) {
    if (api->describe(object.ptr(), &tensor) != 0) {
      const nb::python_error cause;
      const std::string text = nb::str(cause.value()).c_str();
      throw type_error(std::string(name) + " has no plain memory to share: " + text.substr(0, text.find('\n')));
    }
  } else {
    auto& kept = imported_.emplace_back();
    if (object.is_none() || !nb::try_cast(exported(object, stream), kept, false)) refuse_dtype(name, object);
    if (nb::ndarray<> writable; written && !nb::try_cast(exported(object, stream), writable, false))
      refuse_read_only(name);
    tensor.data = const_cast<void*>(kept.data());
    tensor.device = {kept.device_type(), kept.device_id()};
    tensor.ndim = static_cast<std::int32_t>(kept.ndim());
    tensor.dtype = kept.dtype();
    tensor.shape = const_cast<std::int64_t*>(kept.shape_ptr());
    tensor.strides = const_cast<std::int64_t*>(kept.stride_ptr());
  }
  view.data = static_cast<char*>(tensor.data) + tensor.byte_offset;
  const std::optional<dtype> known = dtype_of(tensor.dtype);
  if (!known) refuse_dtype(name, object);
  found.type = *known;
  require_few_axes(name, tensor.ndim);
  view.element_bytes = found.element_bytes();
  view.rank = tensor.ndim;
  index_t dense = 1;
  for (int axis = view.rank - 1; axis >= 0; dense *= view.shape[axis--]) {
    view.shape[axis] = tensor.shape[axis];
    // Unsigned, since the stride of an axis of length 1 may be anything.
    view.strides[axis] =
        static_cast<index_t>(static_cast<std::uint64_t>(tensor.strides == nullptr ? dense : tensor.strides[axis]) *
                             static_cast<std::uint64_t>(view.element_bytes));
  }
  // PyTorch negates the imaginary part of a conjugate lazily, and DLPack cannot say so.
  if (is_neg.is_valid() && called(is_neg, object).is(Py_True))
    throw std::invalid_argument(std::string(name) + " is negated lazily: call resolve_neg() on it");
  const auto address = reinterpret_cast<std::uintptr_t>(view.data);
  // A view of a PyTorch storage that was resized to 0 has its offset for an address. Only a low one is worth the call.
  const bool is_freed =
      storage_offset.is_valid() && address >> 40 == 0 &&
      nb::cast<index_t>(called(storage_offset, object)) * view.element_bytes == static_cast<index_t>(address);
  if (dense > 0 && (address == 0 || is_freed)) throw type_error(std::string(name) + " has no memory");
  const std::int32_t device = tensor.device.device_type;
  if (device == nb::device::cuda::value || device == nb::device::cuda_managed::value) {
    found.device = tensor.device.device_id;
    if (void* current = nullptr; api != nullptr) {
      if (api->current_stream(nb::device::cuda::value, found.device, &current) != 0) throw nb::python_error();
      stream = reinterpret_cast<std::uintptr_t>(current);
    }
    stream_.add(stream);
    has_pytorch_tensors_ = has_pytorch_tensors_ || is_neg.is_valid();
  } else if (device != nb::device::cpu::value && device != nb::device::cuda_host::value) {
    throw std::invalid_argument(std::string(name) + " is on a device that is neither the CPU nor a CUDA GPU");
  }
}

void arguments::require_same_device(const array& found) const {
  if (found.device == first_.device) return;
  throw std::invalid_argument(
      std::string(found.name) +
      (first_.name == nullptr ? " must be in host memory" : std::string(" is on another device than ") + first_.name));
}

array arguments::checked(const array& found) {
  if (found.type == dtype::int64)
    throw type_error(std::string(found.name) + " has the dtype int64, but must be of float32 or float64");
  if (is_16_bit(found.type) && !allows_16_bits_)
    throw type_error(std::string(found.name) + " has the dtype " + name_of(found.type) +
                     ", but must be of float32 or float64 for this operation");
  if (cpu_alone_ && found.device != on_cpu)
    throw std::invalid_argument(std::string(found.name) + " is on a GPU, and this operation runs on the CPU alone");
  if (first_.name == nullptr) first_ = {found.name, found.type, found.device};
  if (computed_type(found.type) != computed_type(first_.type))
    throw type_error(std::string(found.name) + " has the dtype " + name_of(found.type) + ", but " + first_.name +
                     " has " + name_of(first_.type));
  require_same_device(found);
  return found;
}

array arguments::number(const char* name, nb::handle object) {
  array number;
  number.name = name;
  number.type = computed_type(first_.type);
  number.data = reinterpret_cast<char*>(&numbers_[numbers_used_++]);
  const double value = PyFloat_AsDouble(object.ptr());
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  with_type(number.type, [&]<class T>(T) { new (number.data) T(number_as<T>(value)); });
  return checked(number);
}

array arguments::integers(const char* name, nb::handle object, bool written) {
  const array found = import(name, object, written);
  if (found.type != dtype::int64) throw type_error(std::string(name) + " must have the dtype int64");
  if (found.device != on_cpu) throw std::invalid_argument(std::string(name) + " must be in host memory");
  return found;
}

array arguments::indices(const char* name, nb::handle object, bool written) {
  const array found = import(name, object, written);
  if (found.type != dtype::int64) throw type_error(std::string(name) + " must have the dtype int64");
  require_same_device(found);
  return found;
}

std::vector<array> arguments::gru_weights(nb::handle sequence) {
  static constexpr const char* names[] = {"weight_ih", "weight_hh", "bias_ih", "bias_hh"};
  std::vector<array> all;
  all.reserve(4);
  for (const nb::handle each : sequence) {
    const std::size_t place = all.size() % 4;
    held_.push_back(nb::borrow(each));
    all.push_back(place < 2 ? in(names[place], each) : optional_in(names[place], each));
  }
  if (all.empty() || all.size() % 4 != 0)
    throw std::invalid_argument("weights must hold four arrays for each pass, with None for a missing bias");
  return all;
}

gru_arguments gru_arguments_of(arguments& given, nb::handle x, nb::handle state, nb::handle weights, nb::handle out,
                               bool batch_first, const sb::gru_options& form, nb::handle lengths) {
  gru_arguments all = {given.in("x", x),
                       given.out("state", state),
                       given.optional_out("out", out),
                       {},
                       {form.bidirectional, form.reverse, form.reset}};
  if (!weights.is_none()) all.weights = given.gru_weights(weights);
  if (!lengths.is_none()) all.options.lengths = given.integers("lengths", lengths).integers();
  for (array* each : {&all.x, &all.state, &all.out}) {
    if (each->given()) each->require_rank(3, 3);
    if (batch_first && each != &all.state) *each = swap_outer_axes(*each);
  }
  return all;
}

}  // namespace binding
