// The front of the array calls. One on a few values would spend most of its time in Python, so its usual form is
// answered here: plain, aligned NumPy arrays of one dtype. Whatever else, errors included, goes to the general
// function.
#include "cpu_calls.hpp"
#include "import.hpp"
#include "items.hpp"
#include "numpy_arrays.hpp"

namespace binding {
namespace {

/// Below this many values or terms, a call ends too soon for other threads to gain from the GIL.
constexpr index_t least_released_work = 512;

/// Empty if it is no text, which no call accepts as a name.
std::string_view text_of(PyObject* object) {
  Py_ssize_t size = 0;
  const char* const text = PyUnicode_CheckExact(object) != 0 ? PyUnicode_AsUTF8AndSize(object, &size) : "";
  if (text != nullptr) return {text, static_cast<std::size_t>(size)};
  PyErr_Clear();
  return {};
}

bool take_number(PyObject* object, double& value) {
  if (!is_number(object)) return false;
  value = PyFloat_AsDouble(object);
  if (PyErr_Occurred() == nullptr) return true;
  PyErr_Clear();
  return false;
}

bool take_integer(PyObject* object, index_t& value) {
  int overflow = 0;
  if (PyLong_CheckExact(object) == 0) return false;
  value = PyLong_AsLongLongAndOverflow(object, &overflow);
  return overflow == 0;
}

/// Sets a bit for each of the axes.
bool take_axes(PyObject* object, int rank, unsigned& bits) {
  bits = object == Py_None ? static_cast<unsigned>((std::uint64_t{1} << rank) - 1) : 0;
  const auto take = [&](PyObject* each) {
    index_t axis = 0;
    if (!take_integer(each, axis) || axis < -rank || axis >= rank) return false;
    const unsigned before = bits;
    bits |= 1U << (axis < 0 ? axis + rank : axis);
    return bits != before;
  };
  if (PyTuple_CheckExact(object) == 0) return object == Py_None || take(object);
  return std::ranges::all_of(items_of(object), take);
}

bool has_shape_of(const array& a, const array& b) {
  bool same = a.rank == b.rank;
  for (int axis = 0; same && axis < a.rank; ++axis) same = a.shape[axis] == b.shape[axis];
  return same;
}

/// Widens `wide` by NumPy's rules, for the first `lead` axes of `other`.
bool broadcast_with(array& wide, const array& other, int lead) {
  if (const int gained = lead - wide.rank; gained > 0) {
    for (int axis = lead - 1; axis >= 0; --axis)
      wide.shape[axis] = axis < gained ? other.shape[axis] : wide.shape[axis - gained];
    wide.rank = lead;
  }
  for (int axis = 0; axis < lead; ++axis) {
    index_t& size = wide.shape[wide.rank - lead + axis];
    if (size == 1) size = other.shape[axis];
    if (size != other.shape[axis] && other.shape[axis] != 1) return false;
  }
  return true;
}

bool is_c_contiguous(const array& a) {
  index_t step = 1;
  for (int axis = a.rank - 1; axis >= 0; step *= a.shape[axis--]) {
    if (a.strides[axis] != step && a.shape[axis] != 1) return false;
  }
  return true;
}

/// Each `take` is false if its argument is not of the usual form.
class plain_call {
 public:
  bool take_context(PyObject* object) {
    static const sb::context usual;
    if (object != Py_None) return nb::try_cast(nb::handle(object), ctx_, false);
    ctx_ = &usual;
    return true;
  }

  bool take_input(PyObject* object, array& found) {
    if (!take_array(object, found) || found.type == dtype::int64 || is_16_bit(found.type) ||
        (has_type_ && found.type != type_))
      return false;
    has_type_ = true;
    type_ = found.type;
    return true;
  }

  bool take_optional(PyObject* object, array& found) { return object == Py_None || take_input(object, found); }

  /// `out` comes with the shape that the result needs, and gets its memory.
  bool take_result(PyObject* object, array& out, bool integers = false) {
    const dtype type = integers ? dtype::int64 : type_;
    if (!has_type_) return false;
    if (object == Py_None) {
      out.name = "out";
      out.type = type;
      result_ = new_numpy(out);
      return true;
    }
    const array needed = out;
    result_ = nb::borrow(object);
    return take_array(object, out) && out.type == type && has_shape_of(out, needed) && is_writable_numpy(object);
  }

  /// Returns the result.
  template <class Work>
  nb::object run(index_t amount, Work work) {
    const auto on_context = [&] { work(*ctx_); };
    amount < least_released_work ? on_context() : released(on_context);
    return std::move(result_);
  }

 private:
  static bool take_array(PyObject* object, array& found) {
    byte_view view;
    if (!is_plain_numpy(object) || !describe_numpy(object, found.type, view) || !view.is_aligned()) return false;
    found.name = "an array";
    view.describe_in(found);
    return true;
  }

  const sb::context* ctx_ = nullptr;
  bool has_type_ = false;
  dtype type_ = dtype::float32;
  nb::object result_;
};

using python_arguments = std::span<PyObject* const>;

/// As vectors, whose checks cost less than those of tensors. An input with no axes is repeated.
template <class T>
void map_vectors(const sb::context& ctx, std::string_view name, std::span<array> all, index_t size) {
  const auto in = [&](std::size_t i) {
    return sb::strided(reinterpret_cast<const T*>(all[i].data), size, all[i].rank == 0 ? 0 : 1);
  };
  const auto out = sb::strided(reinterpret_cast<T*>(all[0].data), size, 1);
#define CALL(f, arity) \
  if (name == #f && all.size() == arity + 1) return sb::f(ctx, SAMEBITS_INPUTS_##arity(in(1), in(2), in(3)), out);
  SAMEBITS_EACH_OPERATION(CALL)
#undef CALL
  cpu_calls(ctx).map(name, all);
}

// Each of these takes the arguments of the Python function that it stands before, and returns null if it has no short
// way for them.

/// The operation, out, ctx, and the inputs.
nb::object short_map(python_arguments given) {
  if (given.size() < 4 || given.size() > 6) return {};
  const python_arguments inputs = given.subspan(3);
  plain_call call;
  array all[4];
  array& out = all[0];
  double numbers[3] = {};
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (take_number(inputs[i], numbers[i])) continue;
    if (!call.take_input(inputs[i], all[i + 1]) || !broadcast_with(out, all[i + 1], all[i + 1].rank)) return {};
  }
  if (!call.take_context(given[2]) || !call.take_result(given[1], out)) return {};
  const std::span used(all, inputs.size() + 1);
  const bool is_flat = std::ranges::all_of(
      used, [&](const array& each) { return each.rank == 0 || (has_shape_of(each, out) && is_c_contiguous(each)); });
  const std::string_view name = text_of(given[0]);
  const index_t size = out.size();
  return with_type(out.type, [&]<class T>(T) {
    T rounded[3];
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (all[i + 1].given()) continue;
      rounded[i] = number_as<T>(numbers[i]);
      all[i + 1].data = reinterpret_cast<char*>(&rounded[i]);
    }
    return call.run(size, [&](const sb::context& ctx) {
      is_flat ? map_vectors<T>(ctx, name, used, size) : cpu_calls(ctx).map(name, used);
    });
  });
}

nb::object reduce_along(plain_call& call, std::string_view name, PyObject* method, const array& x, const array& y,
                        unsigned axes, index_t correction, PyObject* given_out) {
  array out;
  for (int axis = 0; axis < x.rank; ++axis) {
    if ((axes >> axis & 1) == 0) out.shape[out.rank++] = x.shape[axis];
  }
  if (PyUnicode_CheckExact(method) == 0 || !call.take_result(given_out, out, name == "argmax")) return {};
  const std::string_view how = text_of(method);
  return call.run(std::max(x.size(), out.size()),
                  [&](const sb::context& ctx) { cpu_calls(ctx).reduce(name, how, x, y, axes, correction, out); });
}

/// The name, x, axis, method, out, ctx, and perhaps the correction.
nb::object short_reduce(python_arguments given) {
  plain_call call;
  array x;
  unsigned axes = 0;
  index_t correction = 0;
  const bool is_plain = (given.size() == 6 || (given.size() == 7 && take_integer(given[6], correction))) &&
                        call.take_input(given[1], x) && take_axes(given[2], x.rank, axes) &&
                        call.take_context(given[5]);
  return is_plain ? reduce_along(call, text_of(given[0]), given[3], x, {}, axes, correction, given[4]) : nb::object();
}

/// x, y, method, out and ctx.
nb::object short_dot(python_arguments given) {
  plain_call call;
  array x;
  array y;
  const bool is_plain = given.size() == 5 && call.take_input(given[0], x) && x.rank > 0 &&
                        call.take_input(given[1], y) && call.take_context(given[4]);
  return is_plain ? reduce_along(call, "dot", given[2], x, y, 1U << (x.rank - 1), 0, given[3]) : nb::object();
}

/// The name, x, axis, out, ctx, and perhaps the weight, the bias and epsilon.
nb::object short_map_rows(python_arguments given) {
  plain_call call;
  array x;
  array weight;
  array bias;
  unsigned axes = 0;
  double epsilon = 0;
  const bool has_options = given.size() == 8 && call.take_optional(given[5], weight) &&
                           call.take_optional(given[6], bias) && take_number(given[7], epsilon);
  if ((given.size() != 5 && !has_options) || !call.take_input(given[1], x) || !take_axes(given[2], x.rank, axes))
    return {};
  array out = x;
  if (!call.take_context(given[4]) || !call.take_result(given[3], out)) return {};
  const std::string_view name = text_of(given[0]);
  return call.run(x.size(),
                  [&](const sb::context& ctx) { cpu_calls(ctx).map_rows(name, x, axes, weight, bias, epsilon, out); });
}

/// The terms of a product, or at least enough to release the GIL.
index_t terms_of(const array& out, index_t depth) {
  return std::min(out.size(), least_released_work) * std::clamp<index_t>(depth, 1, least_released_work);
}

/// a, b, method, out and ctx.
nb::object short_matmul(python_arguments given) {
  plain_call call;
  array a;
  array b;
  if (given.size() != 5 || !call.take_input(given[0], a) || !call.take_input(given[1], b) || a.rank == 0 ||
      b.rank == 0 || !call.take_context(given[4]))
    return {};
  array out;
  if (!broadcast_with(out, a, std::max(a.rank - 2, 0)) || !broadcast_with(out, b, std::max(b.rank - 2, 0))) return {};
  const int lead = out.rank;
  if (a.rank > 1) out.shape[out.rank++] = a.back(2);
  if (b.rank > 1) out.shape[out.rank++] = b.back(1);
  if (!call.take_result(given[3], out)) return {};
  if (a.rank == 1) {
    insert_axis(a, 0);
    insert_axis(out, lead);
  }
  if (b.rank == 1) {
    insert_axis(b, 1);
    insert_axis(out, lead + 1);
  }
  const std::string_view method = text_of(given[2]);
  return call.run(terms_of(out, a.back(1)),
                  [&](const sb::context& ctx) { cpu_calls(ctx).gemm(method, a, b, 1, 0, out); });
}

/// x, weight, bias, method, out and ctx.
nb::object short_linear(python_arguments given) {
  plain_call call;
  array x;
  array weight;
  array bias;
  if (given.size() != 6 || !call.take_input(given[0], x) || !call.take_input(given[1], weight) ||
      !call.take_optional(given[2], bias) || x.rank == 0 || weight.rank != 2 || !call.take_context(given[5]))
    return {};
  array out = x;
  out.shape[out.rank - 1] = weight.shape[0];
  if (!call.take_result(given[4], out)) return {};
  const std::string_view method = text_of(given[3]);
  return call.run(terms_of(out, x.back(1)),
                  [&](const sb::context& ctx) { cpu_calls(ctx).linear(method, x, weight, bias, out); });
}

/// Keywords count by their order. The library refuses before it writes, so `general` can start afresh and name the
/// cause.
template <nb::object (*Short)(python_arguments)>
PyObject* front(PyObject* general, PyObject* const* given, Py_ssize_t count, PyObject* keywords) {
  try {
    const Py_ssize_t all = count + (keywords == nullptr ? 0 : NB_TUPLE_GET_SIZE(keywords));
    if (nb::object result = Short({given, static_cast<std::size_t>(all)}); result.is_valid())
      return result.release().ptr();
  } catch (const std::invalid_argument&) {  // NOLINT(bugprone-empty-catch)
  } catch (std::exception& error) {
    return raise_in_python(error);
  }
  return PyObject_Vectorcall(general, given, static_cast<std::size_t>(count), keywords);
}

template <nb::object (*Short)(python_arguments)>
PyMethodDef method_named(const char* name) {
  return {name, reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(front<Short>)),
          METH_FASTCALL | METH_KEYWORDS, nullptr};
}

nb::object with_short_way(nb::handle general) {
  static PyMethodDef methods[] = {method_named<short_map>("_map"),       method_named<short_reduce>("_reduce"),
                                  method_named<short_dot>("_dot"),       method_named<short_map_rows>("_map_rows"),
                                  method_named<short_matmul>("_matmul"), method_named<short_linear>("_linear")};
  const auto name = nb::cast<std::string>(general.attr("__name__"));
  auto* const found = std::ranges::find_if(methods, [&](const PyMethodDef& each) { return name == each.ml_name; });
  if (found == std::end(methods)) throw std::invalid_argument("there is no short way for " + name);
  nb::object function = nb::steal(PyCFunction_New(found, general.ptr()));
  if (!function.is_valid()) throw nb::python_error();
  return function;
}

}  // namespace

void bind_small_calls(nb::module_& module) { define(module, "with_short_way", with_short_way); }

}  // namespace binding
