// The front of invariant()'s __torch_function__. A small model spends most of its time in Python's frames, so the usual
// forms of its calls are answered here. Whatever else, errors included, goes to the handlers in Python.
#include "cpu_calls.hpp"
#include "cpu_products.hpp"
#include "exchange.hpp"
#include "import.hpp"
#include "inference_shortcuts.hpp"
#include "items.hpp"

namespace binding {
namespace {

/// The fields of samebits.torch._shortcuts.Parts.
enum class part : unsigned char {
  general,
  queries,
  linear_function,
  linear_rules,
  gru_function,
  gru_rules,
  record,
  plain_types,
  short_calls,
  inference_context,
  without_dispatch_modes,
  context
};

PyObject* part_of(nb::handle parts, part which) { return NB_TUPLE_GET_ITEM(parts.ptr(), static_cast<int>(which)); }

class shortcut {
 public:
  shortcut(nb::handle parts, nb::handle args) : parts_(parts), args_(args) {}

  nb::handle get(part which) const { return part_of(parts_, which); }

  /// Null if there is no short way.
  nb::object operator()(nb::handle function) const try {
    const auto count = NB_TUPLE_GET_SIZE(args_.ptr());
    const bool is_linear = function.is(get(part::linear_function)) && count == 3;
    const bool is_gru = function.is(get(part::gru_function)) && count == 9 && arg(3).is(Py_True);
    const exchange_api* const api = (is_linear || is_gru) && are_arguments_plain() ? type_of(arg(0)).api : nullptr;
    const nb::object ctx =
        api == nullptr ? nb::none() : get(part::context)(is_linear ? nb::borrow(arg(1)) : nb::object(arg(2)[0]));
    if (ctx.is_none()) return {};
    return is_linear ? linear(nb::cast<const sb::context&>(ctx), *api) : gru(nb::cast<const sb::context&>(ctx), *api);
  } catch (const std::invalid_argument&) {
    return {};
  } catch (const type_error&) {
    return {};
  }

  /// Likewise, for the calls of inference_shortcuts.hpp. `options` is null if there are none.
  nb::object in_inference(nb::handle function, nb::handle options) const try {
    PyObject* const kind = PyDict_GetItem(get(part::short_calls).ptr(), function.ptr());
    if (kind == nullptr || items_of(args_).empty() || !are_arguments_plain()) return {};
    const nb::object ctx = get(part::inference_context)();
    if (ctx.is_none()) return {};
    const auto call = static_cast<short_call>(PyLong_AsLong(kind));
    if (call == short_call::exact) return by_pytorch(function, options);
    const exchange_api* const api = type_of(arg(0)).api;
    if (api == nullptr) return {};
    return inference_shortcut(nb::cast<const sb::context&>(ctx), *api, items_of(args_), options).run(call);
  } catch (const std::invalid_argument&) {
    return {};
  } catch (const type_error&) {
    return {};
  }

 private:
  nb::object by_pytorch(nb::handle function, nb::handle options) const {
    PyObject* value = nullptr;
    for (Py_ssize_t place = 0; options.is_valid() && PyDict_Next(options.ptr(), &place, nullptr, &value) != 0;) {
      if (!is_plain(value)) return {};
    }
    const nb::object guard = get(part::without_dispatch_modes)();
    guard.attr("__enter__")();
    const nb::object result = nb::steal(PyObject_Call(function.ptr(), args_.ptr(), options.ptr()));
    {
      const nb::error_scope kept;
      guard.attr("__exit__")(nb::none(), nb::none(), nb::none());
    }
    if (!result.is_valid()) throw nb::python_error();
    return result;
  }

  nb::handle arg(Py_ssize_t i) const { return NB_TUPLE_GET_ITEM(args_.ptr(), i); }

  /// A subclass of Tensor may be more than its storage.
  bool is_plain(nb::handle object) const {
    return PySet_Contains(get(part::plain_types).ptr(), object.type().ptr()) == 1;
  }

  bool are_arguments_plain() const {
    const auto is_plain_item = [&](nb::handle item) { return is_plain(item); };
    return std::ranges::all_of(items_of(args_), [&](nb::handle each) {
      return is_plain(each) || ((PyList_CheckExact(each.ptr()) != 0 || PyTuple_CheckExact(each.ptr()) != 0) &&
                                std::ranges::all_of(items_of(each), is_plain_item));
    });
  }

  /// `rules` has the exact rule and the plain form.
  nb::object record(nb::handle out, nb::handle inputs, nb::handle rules) const {
    return get(part::record)(out, inputs, rules[0], rules[1], inputs);
  }

  nb::object linear(const sb::context& ctx, const exchange_api& api) const {
    auto given = arguments::for_cpu();
    const array all[] = {given.in("x", arg(0)), given.in("weight", arg(1)), given.optional_in("bias", arg(2))};
    if (all[0].rank == 0 || all[1].rank != 2 || (all[2].given() && all[2].size() == 0)) return {};
    new_array out(all[0], all[1].shape[0]);
    linear_on_cpu(ctx, given, "blocked", all[0], all[1], all[2], out.values());
    return record(out.hand_over(api), args_, get(part::linear_rules));
  }

  /// The arguments are x, the state, the weights, has_biases, layers, dropout, train, bidirectional and batch_first.
  nb::object gru(const sb::context& ctx, const exchange_api& api) const {
    if (PyObject_IsTrue(arg(5).ptr()) != 0 && !arg(6).is(Py_False)) return {};
    const bool both = arg(7).is(Py_True);
    const bool batch_first = arg(8).is(Py_True);
    auto given = arguments::for_cpu();
    const array x = given.in("x", arg(0));
    const array first = given.in("state", arg(1));
    if (x.rank != 3 || first.rank != 3) return {};
    new_array last(first, first.back(1));
    new_array out(x, first.back(1) * (both ? 2 : 1));
    const auto by_time = [&](const array& a) { return batch_first ? swap_outer_axes(a) : a; };
    const gru_arguments all = {by_time(x), last.values(), by_time(out.values()), given.gru_weights(arg(2)), {both}};
    given.run_with_type(x.type, [&]<class T>(T) {
      // Times 1, which changes no bit that the GRU would not.
      sb::multiply(ctx, first.sequence<T>(), 1, all.state.sequence<T>());
      cpu_calls(ctx).gru(all);
    });
    const nb::object inputs = nb::make_tuple(arg(0), arg(1)) + nb::tuple(arg(2));
    return record(nb::make_tuple(out.hand_over(api), last.hand_over(api)), inputs,
                  get(part::gru_rules)[both ? 1 : 0][batch_first ? 1 : 0]);
  }

  nb::handle parts_;
  nb::handle args_;
};

/// Kept for the life of the process, since a method has no room for them.
PyObject* kept_parts = nullptr;

/// Takes the function, the types, the arguments, and perhaps the keywords.
PyObject* torch_function(PyObject* mode, PyObject* const* given, Py_ssize_t count) {
  if (count > 4) return PyErr_Format(PyExc_TypeError, "__torch_function__ takes at most 4 arguments");
  if (count >= 3 && PyTuple_CheckExact(given[2]) != 0) {
    PyObject* const options = count == 4 && PyObject_IsTrue(given[3]) == 1 ? given[3] : nullptr;
    if (options == nullptr && PySet_Contains(part_of(kept_parts, part::queries), given[0]) == 1)
      return PyObject_Call(given[0], given[2], nullptr);
    if (PyErr_Occurred() != nullptr) return nullptr;
    try {
      const shortcut ways(kept_parts, given[2]);
      nb::object result = options == nullptr ? ways(given[0]) : nb::object();
      if (!result.is_valid() && (options == nullptr || PyDict_CheckExact(options) != 0))
        result = ways.in_inference(given[0], options);
      if (result.is_valid()) return result.release().ptr();
    } catch (std::exception& error) {
      return raise_in_python(error);
    }
  }
  PyObject* with_mode[5] = {mode};
  std::copy_n(given, count, with_mode + 1);
  return PyObject_Vectorcall(part_of(kept_parts, part::general), with_mode, static_cast<std::size_t>(count) + 1,
                             nullptr);
}

nb::object with_shortcuts(const nb::tuple& parts) {
  if (parts.size() != static_cast<std::size_t>(part::context) + 1)
    throw std::invalid_argument("parts has another length than _shortcuts.Parts");
  static PyMethodDef method = {"__torch_function__",
                               reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(torch_function)),
                               METH_FASTCALL, nullptr};
  nb::object described = nb::steal(PyDescr_NewMethod(&PyBaseObject_Type, &method));
  if (!described.is_valid()) throw nb::python_error();
  kept_parts = parts.inc_ref().ptr();
  return described;
}

}  // namespace

void bind_shortcuts(nb::module_& module) { define(module, "with_shortcuts", with_shortcuts); }

}  // namespace binding
